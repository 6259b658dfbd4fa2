defaults:
  - plain
  - _self_

mse: 144.0  # the squared error in points of a scale from 0 to 12, which sets how much L2 counts
