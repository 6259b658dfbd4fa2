defaults:
  - bag@inner
  - _self_

name: dense
units: [50, 32]
