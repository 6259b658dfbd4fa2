defaults:
  - lstm_tfidf
  - _self_

inner:
  parts:
    lstm:
      layers: 3
