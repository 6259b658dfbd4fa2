# @package _global_
# Wang et al. (2018), row B1.
defaults:
  - override /encoder: lstm
  - override /head: mixed
  - override /objective: plain
  - override /optimizer: wang
