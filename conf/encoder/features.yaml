name: features
weight: 1.0  # the length of a typical essay's vector; an n-gram vector's is 1
