model: ridge
variant: ''
seed: 0
reading: prose
language: null
protocol: cv
prior: auto
decode: null
coverage: 0.9
score_test: true
embedding: null
encoder:
  name: concat
  parts:
    features:
      name: features
      weight: 0.5
    ngrams:
      name: ngrams
      sizes:
      - 2
      - 3
      - 4
      - 5
      most: 50000
head:
  name: linear
objective:
  fit: closed_form
  penalties:
  - 0.5
  - 1.0
  - 2.0
  - 4.0
  - 8.0
  - 16.0
  - 32.0
  signs: null
optimizer: null
trainer:
  accelerator: auto
  devices: 1
  precision: auto
  max_epochs: 20
  patience: 2
  watch_loss: true
  keep_checkpoint: false
cache_dir: outputs/.cache
pretrained_model: null
dataset:
  name: table
  folds: null
  dev_fraction: 0.2
  test_fraction: 0.2
  split_seed: 0
  path: class.csv
  more_paths: null
  grades: null
  labels: null
  sheet: null
  text: essay
  score:
  - overall
  - ideas
  id: null
  prompt: null
  student: null
  split: null
  rater1: null
  rater2: null
  groups: null
  scale:
    low: null
    high: null
    step: null
prompt: null
split: folds
fold: 0
train_fraction: 1.0
score_ungraded: false
logger:
  name: csv
