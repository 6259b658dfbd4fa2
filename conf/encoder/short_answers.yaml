defaults:
  - hybrid
  - meaning@parts.meaning
  - _self_
