name: lstm
hidden: 200  # in each direction
layers: 2
dropout: 0.3
