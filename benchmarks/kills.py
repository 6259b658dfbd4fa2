"""Kill a run at random moments, and check that it still ends as an unbroken run does.

python benchmarks/kills.py [KILLS]
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

# Short epochs and wide word vectors, so that many kills land while a checkpoint is written.
RUN = [
    *(sys.executable, "-m", "aes_lightning", "+model=rl_dilated", "trainer=cpu"),
    *("encoder.hidden=8", "embedding.size=1000", "embedding.epochs=1", "train_fraction=0.25"),
    *("trainer.max_epochs=8", "trainer.patience=999", "objective.rl.max_epochs=60"),
]
RESULTS = ["predictions.csv", "pretrained-predictions.csv", "scorer/weights.safetensors"]


def main(kills: int) -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        killed, unbroken = Path(scratch, "killed"), Path(scratch, "unbroken")
        epochs = 0
        for kill in range(1, kills + 1):
            command = [*RUN, f"hydra.run.dir={killed}"]
            with subprocess.Popen(command, cwd=scratch, stderr=subprocess.PIPE, text=True) as run:
                assert run.stderr is not None
                if not any(line.startswith("Epoch") for line in run.stderr):
                    sys.exit(f"The run ended, with status {run.wait()}, before kill {kill}.")
                # An epoch's checkpoint follows its line at once, so short waits get more weight.
                time.sleep(0.6 * rng.random() ** 3)
                run.kill()
            before, mid_write = epochs, any(killed.glob(".*.partial"))
            if (killed / "last.ckpt").exists():
                epochs = torch.load(killed / "last.ckpt", weights_only=True)["epoch"] + 1
            if epochs < before:
                sys.exit(f"Kill {kill} lost {before - epochs} epochs.")
            print(f"Kill {kill}: {epochs} epochs saved{', mid-write' * mid_write}", flush=True)
        for folder in (killed, unbroken):
            command = [*RUN, f"hydra.run.dir={folder}"]
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        for name in RESULTS:
            if (killed / name).read_bytes() != (unbroken / name).read_bytes():
                sys.exit(f"{name} differs from the unbroken run's.")
    print(f"After {kills} kills, the results equal the unbroken run's bit for bit.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 25)
