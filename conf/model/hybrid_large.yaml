# @package _global_
# hybrid, with a deeper encoder for English, which takes twice the time.
defaults:
  - override /embedding: null
  - override /encoder: hybrid_large
  - override /head: linear
  - override /objective: ridge
  - override /optimizer: null

reading: prose
