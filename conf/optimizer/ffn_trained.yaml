defaults:
  - nguyen
  - _self_

lr: 1.0e-3  # the paper has 1e-4, which is far from done in 20 epochs
weight_decay: 1.0e-4
