# @package _global_
# A pretrained transformer, fine-tuned.
defaults:
  - override /embedding: null
  - override /encoder: transformer
  - override /head: regression
  - override /objective: plain
  - override /optimizer: finetune

trainer:
  max_epochs: 6
  patience: 2
