# @package _global_
# Nguyen and Dery: three LSTM layers, and tf-idf.
defaults:
  - override /encoder: deep_lstm_tfidf
  - override /head: linear
  - override /objective: nguyen
  - override /optimizer: nguyen

trainer:
  patience: 3
  watch_loss: false
