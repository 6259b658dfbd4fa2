name: asap
path: null  # training_set_rel3.tsv
