# @package _global_
# Wang et al. (2018), row P1.
defaults:
  - override /encoder: dilated
  - override /head: mixed
  - override /objective: penalty
  - override /optimizer: wang
