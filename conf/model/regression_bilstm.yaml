# @package _global_
# Wang et al. (2018), row B0.
defaults:
  - override /encoder: lstm
  - override /head: regression
  - override /objective: plain
  - override /optimizer: wang
