name: ngrams
sizes: [2, 3, 4, 5]  # in characters
most: 50000
