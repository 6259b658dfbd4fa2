defaults:
  - random
  - _self_

name: file
path: null  # GloVe or word2vec text, or word2vec binary; plain or gzipped
