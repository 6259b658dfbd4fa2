defaults:
  - features@parts.features
  - ngrams@parts.ngrams
  - _self_

name: concat
