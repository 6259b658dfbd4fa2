# Pretraining as in penalty.yaml, then a phase of REINFORCE on QWK from its best weights.
defaults:
  - penalty
  - _self_

rl:
  weight: 1.0  # of the reward; 0 is the control
  cross_entropy: 1.0
  penalty: 10.0
  estimator: baseline  # or plain, the paper's
  pack_size: 64
  packs: 7
  lr: 2.0e-4
  max_epochs: null  # null for half of trainer.max_epochs
  patience: ${trainer.patience}
