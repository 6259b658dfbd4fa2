defaults:
  - nguyen
  - _self_

lr: 2.0e-3
weight_decay: 1.0e-4
