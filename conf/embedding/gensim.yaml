defaults:
  - random
  - _self_

name: gensim
model: ???  # a name that its downloader knows, such as glove-twitter-100
