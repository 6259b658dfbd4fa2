defaults:
  - plain
  - _self_

penalty: 10.0
