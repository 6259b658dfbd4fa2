"""What each file of a run folder is called."""

RUN_FILE = "run.json"
CONFIG = "config.yaml"
CHECKPOINT = "last.ckpt"
PREDICTIONS = "predictions.csv"
PRETRAINED = "pretrained-predictions.csv"
LENGTH = "length-predictions.csv"
# A run over several prompts has these baselines too.
NO_TEXT_PREDICTIONS = "no-text-predictions.csv"
LENGTH_BY_PROMPT = "length-by-prompt-predictions.csv"
CURVES = "curves.csv"
LEFT_OUT = "left-out.csv"
SCORES = "scores.csv"
TO_GRADE = "to-grade.csv"
SCORER = "scorer"
PROJECTION = "pca.csv"
# Written last: it is what says that a run is finished.
METRICS = "metrics.json"

# The file of each model whose predictions stand beside the run's own, by its key in the metrics.
BESIDE = {
    "pretrained": PRETRAINED,
    "length": LENGTH,
    "no_text": NO_TEXT_PREDICTIONS,
    "length_by_prompt": LENGTH_BY_PROMPT,
}
