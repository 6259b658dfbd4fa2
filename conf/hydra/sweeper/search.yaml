# A search of a neural model's settings by Optuna, on dev QWK.
defaults:
  - optuna

direction: maximize
n_trials: 30
n_jobs: 1
max_failure_rate: 1.0
sampler:
  seed: 0  # so that a search started again finds its finished trials, and skips them
params:
  score_test: false
  optimizer.lr: tag(log, interval(0.0002, 0.005))
  optimizer.batch_size: choice(4, 8, 16)
  encoder.dropout: choice(0.0, 0.15, 0.3, 0.45, 0.6)
