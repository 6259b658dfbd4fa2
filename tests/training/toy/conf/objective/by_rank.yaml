fit: by_rank
quantiles: 9
