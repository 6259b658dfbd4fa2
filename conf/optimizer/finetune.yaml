# For pretrained weights.
defaults:
  - adam
  - _self_

lr: 1.0e-4
length_noise: 0.3
gradient_clip: 1.0
