# How far an answer says what the model answers and marking points do. hybrid and ridge add this
# part when there are any, ridge without its entailment model.
name: meaning
weight: 1.0  # at 1, a short answer's vector is as long as its n-grams'; longer answers get less
entailment:  # null compares only the words, and downloads nothing
  model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli  # a DeBERTa-v3 or RoBERTa on the Hub, or a folder
  revision: null  # a branch, tag or commit on the Hub; null for the pinned one, or else the latest
  window: 256  # the most tokens of a passage and a statement together
  language: en  # the one language that it reads; null for any
