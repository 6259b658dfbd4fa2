defaults:
  - hybrid
  - _self_

parts:
  frozen:
    model: FacebookAI/roberta-base
    layers: 8
    multilingual:
      replaces: FacebookAI/roberta-base
