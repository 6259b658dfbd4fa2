# @package _global_
# hybrid, with the settings of the part that reads model answers and marking points.
defaults:
  - override /embedding: null
  - override /encoder: short_answers
  - override /head: linear
  - override /objective: ridge
  - override /optimizer: null

reading: prose
