"""A real grader, on a port of its own."""

import re
import signal
import subprocess
from contextlib import contextmanager

from tests.running import COMMAND


@contextmanager
def serving(scorer, **options):
    """Gives its address. It must stop when told, having printed nothing else."""
    command = [*COMMAND, "serve", str(scorer), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes | options) as server:
        try:
            first = server.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/", first)
            assert address, first
            yield address[0]
            server.send_signal(signal.SIGTERM)
            assert server.communicate(timeout=60)[0] == ""
        finally:
            server.kill()
