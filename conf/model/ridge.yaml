# @package _global_
# Ridge regression on named features and character n-grams.
defaults:
  - override /embedding: null
  - override /encoder: features_ngrams
  - override /head: linear
  - override /objective: ridge
  - override /optimizer: null

reading: prose
