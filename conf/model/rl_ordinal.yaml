# @package _global_
# rl_dilated with a policy that knows that scores are ordered.
defaults:
  - override /encoder: dilated
  - override /head: ordinal
  - override /objective: rl
  - override /optimizer: wang

reading: prose
