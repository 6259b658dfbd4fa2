defaults:
  - _self_
  - dataset: sample
  - embedding: word2vec
  - encoder: dilated
  - head: mixed
  - objective: plain
  - optimizer: adam
  - scheduler: null
  - trainer: auto
  - logger: csv
  # This comes last, so that a preset can choose among the groups above.
  - model: ridge
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

prompt: null  # one prompt, or a list trained as one model; null for all in the file
protocol: holdout  # training, dev and test essays; or cv: learn from all, and cross-validate
prior: auto  # under cv, where a fit starts: auto (from ASAP, for English), none, or a scorer's folder
score_ungraded: false  # under holdout, true scores the file's ungraded essays too, as cv does
split: folds  # or cross_prompt: train on the other prompts, and test on all of `prompt`
fold: 0
seed: 0
train_fraction: 1.0
reading: plain  # the text as it is; or prose: without its markup, heading and references
language: null  # an ISO 639 code, such as de; null to detect it (English under reading=plain)
decode: null  # argmax, expected, rescale or thresholds; null for the head's own
coverage: 0.9  # the share of human scores that the intervals are to hold
score_test: true  # false while you choose settings
label: null  # what tables call the run's row; null for its preset and overrides
cache_dir: auto  # a folder; auto for .cache in the folder of the runs; null for no cache

# The keys that every option of a group shares.
dataset:
  folds: null  # a folder of fold_N/{train,dev,test}_ids.txt; null for stratified folds, as below
  dev_fraction: 0.2
  test_fraction: 0.2
  split_seed: 0
trainer:
  precision: auto  # of training; predictions are always fp32
  max_epochs: 20
  patience: 2  # epochs without a better dev QWK
  watch_loss: true  # a new low in dev loss renews the patience too
  keep_checkpoint: false  # true keeps a finished run's checkpoint
  jobs_per_gpu: 1  # how many of a sweep's jobs may share one card

hydra:
  # A run names its own folder inside these, since the name depends on its data.
  run:
    dir: outputs
  sweep:
    dir: outputs
    subdir: .
  output_subdir: null
  callbacks:
    early_check:
      _target_: aes_lightning.cli.hydra_command.EarlyCheck
    failed_jobs:
      _target_: aes_lightning.cli.hydra_command.FailedJobs
  job:
    name: aes_lightning
