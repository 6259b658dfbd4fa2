# For Wang et al.'s LSTMs. The paper gives none of these: they were chosen on dev.
defaults:
  - adam
  - _self_

batch_size: 8
batch_tokens: 4096
average: true
