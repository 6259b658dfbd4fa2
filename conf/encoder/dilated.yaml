name: dilated
hidden: 200  # in each direction
skips: [1, 2, 4, 8]
dropout: 0.3
