defaults:
  - nguyen
  - _self_

weight_decay: 1.0e-4
