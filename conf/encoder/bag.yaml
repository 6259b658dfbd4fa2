name: bag
