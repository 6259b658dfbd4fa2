"""What `train_apart` starts: `python -m aes_lightning.training.worker FOLDER PREFIX`."""

import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

import yaml

from aes_lightning.console import quiet_log, show_log
from aes_lightning.errors import InputError
from aes_lightning.training.fitting import fit, task_of
from aes_lightning.training.folder import CONFIG, RUN_FILE, begin
from aes_lightning.training.identity import describe_run
from aes_lightning.training.process import FAILED
from aes_lightning.training.run import fit_and_record
from aes_lightning.training.settings import Settings


def live_as_long_as_the_parent() -> None:
    """The parent holds the folder's lock, and decides what a signal means.

    Slurm signals every process of a pre-empted job. Dying of that would make the job look failed
    before its parent could requeue it.
    """
    for name in ("SIGINT", "SIGTERM", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def work(folder: Path, log_prefix: str) -> None:
    settings = Settings(**yaml.safe_load((folder / CONFIG).read_bytes()))
    is_first_rank = os.environ.get("LOCAL_RANK", "0") == "0"
    with quiet_log():
        task = task_of(settings)
        run = describe_run(settings, task)
        if run["id"] != json.loads((folder / RUN_FILE).read_bytes())["id"]:
            raise InputError(f"The data of {folder} changed while its run was starting.")
        if not is_first_rank:
            fit(settings, task, folder, on_epoch=lambda row: None)
            return
        # Again, since the code on disk may have changed since the sweep's process imported it.
        begin(folder, run)
    show_log(log_prefix)
    fit_and_record(settings, task, folder)


if __name__ == "__main__":
    live_as_long_as_the_parent()
    try:
        work(Path(sys.argv[1]), sys.argv[2])
    except Exception as error:
        cause = str(error)
        if not isinstance(error, InputError | OSError):
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
        os.write(sys.stdout.fileno(), f"\n{FAILED}{' '.join(cause.split())}\n".encode())
        os._exit(1)  # An orderly exit would wait for the other ranks.
