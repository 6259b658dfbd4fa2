# @package _global_
# Nguyen and Dery: two tanh layers over the mean of word vectors that are trained too.
defaults:
  - override /encoder: ffn
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: ffn_trained

# These are set here, so that they hold for whichever embedding= is chosen.
embedding:
  size: 300
  trainable: true
trainer:
  precision: 32-true  # nearly all the time goes on Adam, which is quicker in fp32
  patience: 5
  watch_loss: false
