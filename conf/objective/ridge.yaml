fit: closed_form
penalties: [0.5, 1, 2, 4, 8, 16, 32]  # the one with the least squared error on dev is kept
signs: null  # true leaves out a feature whose weight has an absurd sign; null is true unless reading=plain
