# Nguyen and Dery's defaults.
defaults:
  - adam
  - _self_

lr: 1.0e-4
weight_decay: 1.0e-3
batch_size: 128
gradient_clip: 0.0
