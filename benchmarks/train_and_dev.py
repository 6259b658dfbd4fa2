"""A preset's test QWK on ASAP's folds when it learns from the training and dev essays together.

    python benchmarks/train_and_dev.py ASAP_FILE FOLDS_DIR MODEL [SETTING...]

It is fitted as `train` fits, which needs no dev essays. It starts from no prior, so that it learns
from that set's essays alone, as under `holdout`.
"""

import sys
from dataclasses import replace

import numpy as np

from aes_lightning.encoders import Corpus
from aes_lightning.metrics import qwk
from aes_lightning.scoring.model import Network
from aes_lightning.text.readings import READINGS
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of


def tested(arguments: list[str], prompt: int, fold: int) -> float:
    settings = compose_settings([*arguments, f"prompt={prompt}", f"fold={fold}"])
    task = task_of(settings)
    test = task.split.test
    split = replace(task.split, train=[*task.split.train, *task.split.dev], dev=[], test=[])
    recipe = settings.model_copy(update={"protocol": "cv", "prior": "none"})
    scorer = fit(replace(task, split=split), recipe).scorer
    network = scorer.model
    assert isinstance(network, Network)
    # From the cache, which `score` would pass by.
    texts = [READINGS[scorer.reading](essay.text).text for essay in test]
    prepared = Corpus((), cache=recipe.cache_dir).prepare_all(network.encoder, texts)
    output = network.predict_prepared(prepared)
    scores = scorer.decoder.decode(output, scorer.traits).score[:, 0]
    return qwk([essay.scores[0] for essay in test], scores)


if __name__ == "__main__":
    asap, folds, model, *others = sys.argv[1:]
    given = [f"model={model}", "dataset=asap", f"dataset.path={asap}", f"dataset.folds={folds}"]
    means = []
    for number in range(1, 9):
        means.append(np.mean([tested([*given, *others], number, fold) for fold in range(5)]))
        print(f"Set {number}: {means[-1]:.4f}", flush=True)
    print(f"Mean: {np.mean(means):.4f}")
