# @package _global_
# Nguyen and Dery: two tanh layers over the mean of fixed word vectors.
defaults:
  - override /encoder: ffn
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: ffn_fixed

# These are set here, so that they hold for whichever embedding= is chosen.
embedding:
  size: 200
  trainable: false
trainer:
  precision: 32-true  # nearly all the time goes on Adam, which is quicker in fp32
  patience: 5
  watch_loss: false
