name: lstm
hidden: 200  # in each direction
layers: 2
dropout: 0.3
memory: 1000  # the longest that a cell starts with, in tokens; null for PyTorch's own start
