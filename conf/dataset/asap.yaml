name: asap
path: null  # training_set_rel3.tsv
traits: null  # a table of trait scores by essay_id, such as ASAP++
