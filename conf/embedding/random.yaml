name: random
size: 100
min_count: 2  # uses in the training essays, for a word to be in the vocabulary
trainable: true
