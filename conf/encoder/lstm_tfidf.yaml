defaults:
  - last_state@inner.parts.lstm
  - tfidf@inner.parts.tfidf
  - _self_

name: dense
units: [32]
inner:
  name: concat
