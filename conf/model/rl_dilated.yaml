# @package _global_
# Wang et al. (2018), row RL1.
defaults:
  - override /encoder: dilated
  - override /head: mixed
  - override /objective: rl
  - override /optimizer: wang

pretrained_model: penalty_dilated
