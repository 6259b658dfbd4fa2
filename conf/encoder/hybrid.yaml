defaults:
  - features_ngrams
  - frozen@parts.frozen
  - _self_

parts:
  frozen:
    detector: 0.3
