# ASAP's sets 1 to 6 as one task, scored 0 to 12, as in Nguyen and Dery.
name: asap_pooled
path: null  # training_set_rel3.tsv
dev_fraction: 0.18
test_fraction: 0.1
