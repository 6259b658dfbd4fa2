# @package _global_
# Wang et al. (2018), row P0.
defaults:
  - override /encoder: lstm
  - override /head: mixed
  - override /objective: penalty
  - override /optimizer: wang
