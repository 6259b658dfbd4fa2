"""Fit both screens for the flag `concern`: `make concerns ASAP=FILE FOLDS=DIR ELLIPSE=FILE`.

    python benchmarks/fit_concerns.py ASAP_FILE FOLDS_DIR ELLIPSE_FILE [--cache-dir DIR] [--trial]

The weights learn from `concerns/` but for `test.tsv`, from the built-in sample, and from fold 0's
training essays. Its dev essays and a third of ELLIPSE set the two thresholds. To compare settings,
`--trial` holds `dev.tsv` out, shows what is caught of it, and writes nothing.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from concern_states import StateReader, fit_states
from concern_text import (
    ELLIPSE_STEP,
    FOLDER,
    Passage,
    asap_parts,
    labels_of,
    parser_for,
    prose_of,
    put_inside,
    read_passages,
    spans_of,
    windows_of,
)
from concern_wording import (
    fit_wording,
    honest_texts,
    logits_of,
    matrix_of,
    plain_statements,
    without_stops,
)
from numpy.typing import NDArray
from pools import ellipse_set
from safetensors.numpy import save_file

from aes_lightning.encoders.pretrained import screen
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.scoring.concerns import SHORTNESS_WEIGHTS, shortness_of, wording

DEV = FOLDER / "dev.tsv"
# Training essays whose hardest passages, read by a model, may be real. None is a counter-example.
MAY_BE_REAL = {
    "3519",
    "3555",
    "4036",
    "20718",
    "21181",
    "21266",
    "21409",
    "21491",
    "21554",
    "21594",
}
# The share of real essays to flag by their wording alone, and by that with their states. `hybrid`
# flags both, and must stay within 2% of a corpus. A set may have 5%, but has few essays to go by.
OF_A_CORPUS, OF_A_SET = (0.013, 0.009), (0.02, 0.009)
# What the states' log odds count for, beside the wording's.
STATES_WEIGHT = 0.7
_MINED, _TAIL = 1500, 0.06


def hardest(texts: Sequence[str], logits: NDArray) -> list[Passage]:
    """Give the texts' passages that are rated highest, as counter-examples."""
    passages = [text[start:end] for text in texts for start, end in spans_of(text)]
    ranked = dict.fromkeys(
        passages[row] for row in np.argsort(-logits, kind="stable")[: 4 * _MINED]
    )
    return [Passage(False, "mined", text) for text in ranked if len(text.split()) <= 35][:_MINED]


def thresholds(highest: NDArray, shares: tuple[float, float]) -> NDArray:
    """Find what those shares of the essays pass, by an exponential tail, since so few do."""
    tail = np.sort(highest, 0)[-round(_TAIL * len(highest)) :]
    return tail[0] + (tail[1:] - tail[0]).mean(0) * np.log(_TAIL / np.array(shares))


def main(asap: Path, folds: Path, ellipse: Path, cache_dir: Path, trial: bool) -> None:
    parts = asap_parts(asap, folds)
    train = [prose_of(essay.text) for essay in parts["train"]]
    pairs = zip(parts["train"], train, strict=True)
    essays = [(essay.prompt, text) for essay, text in pairs if essay.id not in MAY_BE_REAL]
    examples = [
        example
        for path in [*sorted(FOLDER.glob("train-*.tsv")), *([] if trial else [DEV])]
        for example in windows_of(read_passages(path), train, f"{path.name} 0")
    ]

    honest = [*honest_texts(essays), *map(prose_of, pd.read_csv(SAMPLE_FILE)["essay"])]
    both = [*examples, *windows_of(plain_statements(), train, "plain")]
    both += list(map(without_stops, both))
    of_honest = matrix_of(honest)
    weights = fit_wording(matrix_of([each.text for each in both]), labels_of(both), of_honest, 2)
    weights = weights.astype(np.float16).astype(np.float32)

    reader = StateReader(cache_dir)
    examples += windows_of(hardest(honest, of_honest @ weights), train, "mined")
    stories = [text for prompt, text in essays if prompt == "7"]
    ours = list(reader.passages([example.text for example in examples]))
    arrays = fit_states(ours, labels_of(examples), list(reader.passages(stories)))
    arrays |= {name: STATES_WEIGHT * arrays[name] for name in ("output.weight", "output.bias")}
    states = screen.StateScreen(arrays)

    def highest(text: str) -> NDArray:
        """Give an essay's highest log odds by its wording, and by that and its states."""
        logits = logits_of(text, weights)
        both = [logits.max(), (logits + reader.rate(states, text)).max()]
        return both + np.array(SHORTNESS_WEIGHTS) * shortness_of(len(logits))

    corpora = [essay.text for essay in parts["dev"]], ellipse_set(ellipse)["text"][::ELLIPSE_STEP]
    real = [list(map(prose_of, corpus)) for corpus in corpora]
    rated = [np.array(list(map(highest, corpus))) for corpus in real]
    sets = np.array([essay.prompt for essay in parts["dev"]])
    limits = [thresholds(each, OF_A_CORPUS) for each in rated]
    limits += [thresholds(rated[0][sets == name], OF_A_SET) for name in set(sets)]
    alone, together = np.max(limits, 0).tolist()

    groups = dict(zip(("ASAP's dev essays", "A third of ELLIPSE"), rated, strict=True))
    if trial:
        dev, random, hosts = read_passages(DEV), Random(0), [*real[0], *real[1]]
        texts = [prose_of(put_inside(each.text, random.choice(hosts), random)) for each in dev]
        of_dev, is_concern = (
            np.array(list(map(highest, texts))),
            np.array([p.is_concern for p in dev]),
        )
        groups |= {"Dev's concerns": of_dev[is_concern], "Dev's others": of_dev[~is_concern]}
    for name, logits in groups.items():
        flagged = logits > [alone, together]
        print(
            f"{name}: {flagged[:, 0].mean():.1%} by wording, {flagged.any(1).mean():.1%} by hybrid"
        )
    if trial:
        return

    bias = np.array([-alone], np.float32)
    save_file({"weights": weights.astype(np.float16), "bias": bias}, wording.WEIGHTS)
    arrays["output.bias"] += alone - together
    model = {"revision": reader.encoder.revision, "layers": str(reader.encoder.source.layers)}
    save_file(arrays, screen.WEIGHTS, model)
    for path in (wording.WEIGHTS, screen.WEIGHTS):
        path.chmod(0o644)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--trial", action="store_true")
    main(**vars(parser.parse_args()))
