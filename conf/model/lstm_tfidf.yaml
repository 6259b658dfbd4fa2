# @package _global_
# Nguyen and Dery: one LSTM layer, and tf-idf.
defaults:
  - override /encoder: lstm_tfidf
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: nguyen

trainer:
  patience: 3
  watch_loss: false
