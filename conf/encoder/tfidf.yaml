name: tfidf
units: 500
most: 50000  # words
