fit: gradient
# The weight of each loss. A head uses those that it has an output for.
mse: 10.0
cross_entropy: 1.0
penalty: 0.0
