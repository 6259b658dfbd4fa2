# @package _global_
# Wang et al. (2018), row RL0.
defaults:
  - override /encoder: lstm
  - override /head: mixed
  - override /objective: rl

pretrained_model: penalty_bilstm
