# @package _global_
# Nguyen and Dery: three bidirectional LSTM layers, and tf-idf.
defaults:
  - override /encoder: deep_bilstm_tfidf
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: nguyen

trainer:
  patience: 3
  watch_loss: false
