defaults:
  - hybrid
  - _self_

parts:
  frozen:
    model: FacebookAI/roberta-base
    layers: 8
    detector: null  # none has been fitted on this model
    multilingual:
      replaces: FacebookAI/roberta-base
