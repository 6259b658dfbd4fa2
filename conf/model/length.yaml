# @package _global_
# The word-count baseline.
defaults:
  - override /embedding: null
  - override /encoder: length
  - override /head: linear
  - override /objective: ridge
  - override /optimizer: null

reading: prose
