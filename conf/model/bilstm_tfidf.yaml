# @package _global_
# Nguyen and Dery: one bidirectional LSTM layer, and tf-idf.
defaults:
  - override /encoder: bilstm_tfidf
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: nguyen

trainer:
  patience: 3
  watch_loss: false
