name: bag
distinct: false  # true counts a word once, however often it is used
