# @package _global_
# Wang et al. (2018), row RL0.
defaults:
  - override /encoder: lstm
  - override /head: mixed
  - override /objective: rl
  - override /optimizer: wang

pretrained_model: penalty_bilstm
