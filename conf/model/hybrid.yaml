# @package _global_
# ridge, with a frozen pretrained encoder beside its features and n-grams.
defaults:
  - override /embedding: null
  - override /encoder: hybrid
  - override /head: linear
  - override /objective: ridge
  - override /optimizer: null

reading: prose
