name: word2vec
size: 100
window: 5
min_count: 2
epochs: 5
text: train  # train: the fold's training essays of every prompt; all: dev and test too, as Wang et al.
trainable: true
