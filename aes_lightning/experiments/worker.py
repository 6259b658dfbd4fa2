"""What `train_apart` starts: `python -m aes_lightning.experiments.worker FOLDER PREFIX`."""

import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

from aes_lightning.console import quiet_log, show_log
from aes_lightning.errors import InputError, message_of
from aes_lightning.experiments.process import FAILED
from aes_lightning.experiments.resuming import describe_run, note_code
from aes_lightning.experiments.run import fit_and_record, fit_in
from aes_lightning.experiments.run_folder import read_config, read_description
from aes_lightning.experiments.tracking import Tracker
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_of


def live_as_long_as_the_parent() -> None:
    """End with the parent, which holds the folder's lock, and decides what a signal means.

    Slurm signals every process of a pre-empted job. Dying of that would make the job look failed
    before its parent could requeue it.
    """
    for name in ("SIGINT", "SIGTERM", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)

    def watch() -> None:
        while not has_ended(sys.stdin.fileno()):
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def has_ended(pipe: int) -> bool:
    """Say whether the parent's end is closed."""
    if sys.platform == "win32":
        # There, a thread that waits in a read blocks the start of child processes and libraries.
        import _winapi
        import msvcrt

        try:
            _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))
        except OSError:
            return True
        return False
    return not os.read(pipe, 1)


def work(folder: Path, log_prefix: str) -> None:
    settings = Settings(**read_config(folder))
    is_first_rank = os.environ.get("LOCAL_RANK", "0") == "0"
    with quiet_log():
        task = task_of(settings)
        run = describe_run(settings, task)
        if run.id != read_description(folder).id:
            raise InputError(f"The data of {folder} changed while its run was starting.")
        if not is_first_rank:
            fit_in(folder, settings, task, Tracker())
            return
        # Again, since the code on disk may have changed since the sweep's process imported it.
        note_code(folder, run)
    show_log(log_prefix)
    fit_and_record(settings, task, folder)


if __name__ == "__main__":
    live_as_long_as_the_parent()
    try:
        work(Path(sys.argv[1]), sys.argv[2])
    except Exception as error:
        cause = message_of(error)
        if not isinstance(error, InputError | OSError):
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
        os.write(sys.stdout.fileno(), f"\n{FAILED}{' '.join(cause.split())}\n".encode())
        os._exit(1)  # An orderly exit would wait for the other ranks.
