name: ngrams
sizes: [2, 3, 4, 5]  # in characters
most: 50000
presence: true  # in short answers (a median under 60 words), count an n-gram's presence and not its frequency
