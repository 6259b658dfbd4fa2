# @package _global_
# A pretrained transformer, fine-tuned.
defaults:
  - override /embedding: null
  - override /encoder: transformer
  - override /head: regression
  - override /objective: plain
  - override /optimizer: finetune

reading: prose
decode: rescale
trainer:
  max_epochs: 4
  patience: 2
  watch_loss: false
