name: dilated
hidden: 200  # in each direction
skips: [1, 2, 4, 8]
dropout: 0.3
memory: 1000  # the longest that a cell starts with, in tokens; null for PyTorch's own start
