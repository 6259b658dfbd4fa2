# @package _global_
# A search of a neural model's settings by Optuna, on dev QWK. Test is never scored.
defaults:
  - optuna@hydra.sweeper

score_test: false

hydra:
  sweeper:
    direction: maximize
    n_trials: 30
    n_jobs: 1
    max_failure_rate: 1.0
    sampler:
      seed: 0  # so that a search started again finds its finished trials, and skips them
    params:
      optimizer.lr: tag(log, interval(0.0002, 0.005))
      optimizer.batch_size: choice(16, 32, 64)
      encoder.dropout: range(0.0, 0.6, step=0.1)
