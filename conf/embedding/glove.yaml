defaults:
  - gensim
  - _self_

model: glove-wiki-gigaword-${embedding.size}  # 50, 100, 200 or 300
