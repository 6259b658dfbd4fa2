defaults:
  - bag@inner
  - _self_

name: dense
units: [50, 32]
inner:
  distinct: true
