defaults:
  - features_ngrams
  - frozen@parts.frozen
  - _self_
