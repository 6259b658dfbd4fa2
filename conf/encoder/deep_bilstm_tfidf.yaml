defaults:
  - bilstm_tfidf
  - _self_

inner:
  parts:
    lstm:
      layers: 3
