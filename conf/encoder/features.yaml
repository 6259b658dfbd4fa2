name: features
weight: 0.5  # the length of a typical essay's vector; an n-gram vector's is 1
