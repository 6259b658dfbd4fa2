model: rl_dilated
variant: embedding.size=8 encoder.hidden=6 optimizer.lr=0.03 trainer.max_epochs=3
  trainer.precision=32-true
pretrained_model: penalty_dilated
dataset:
  name: table
  folds: null
  dev_fraction: 0.2
  test_fraction: 0.2
  split_seed: 0
  path: graded.csv
  sheet: null
  text: essay
  score:
  - overall
  - ideas
  id: null
  prompt: null
  student: null
  split: null
  rater2: second
  groups:
  - school
  scale:
    low: null
    high: null
    step: null
prompt: null
split: folds
fold: 0
seed: 0
train_fraction: 1.0
decode: null
coverage: 0.9
score_test: true
embedding:
  name: word2vec
  size: 8
  min_count: 2
  trainable: true
  window: 5
  epochs: 5
  text: train
encoder:
  name: dilated
  hidden: 6
  dropout: 0.3
  memory: 1000
  skips:
  - 1
  - 2
  - 4
  - 8
head:
  name: mixed
objective:
  fit: gradient
  mse: 10.0
  cross_entropy: 1.0
  penalty: 10.0
  rl:
    weight: 1.0
    cross_entropy: 1.0
    penalty: 10.0
    estimator: baseline
    pack_size: 64
    packs: 7
    lr: 0.0002
    max_epochs: null
    patience: 2
optimizer:
  lr: 0.03
  weight_decay: 0.0
  batch_size: 8
  batch_tokens: 4096
  length_noise: 0.1
  gradient_clip: 5.0
  average: true
trainer:
  accelerator: cpu
  devices: 1
  precision: 32-true
  max_epochs: 3
  patience: 2
  watch_loss: true
  keep_checkpoint: false
logger:
  name: csv
cache_dir: outputs/.cache
