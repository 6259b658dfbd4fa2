"""The grader's socket, and the server on it."""

import ipaddress
import logging
import socket
from collections.abc import Sequence

import uvicorn

from aes_lightning.errors import InputError
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.web.app import create_app

log = logging.getLogger(__name__)

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot listen: {cause}. Give another --port or --host.") from error
    # Or each answer on a kept connection waits 40 ms between its header and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(scorer: AnyScorer, listener: socket.socket, names: Sequence[str], ready: str) -> None:
    """Print `ready` once it can answer, and serve until interrupted."""
    own = listener.getsockname()[0]
    is_local = ipaddress.ip_address(own).is_loopback
    if not is_local:
        log.warning("Other machines can reach the grader, which has no login and no encryption.")
    app = create_app(scorer, [own, *_LOOPBACK_NAMES, *names] if is_local else None)
    # Word lists and the like load on first use, which the first visitor should not wait for.
    scorer.score(["The first essay."], prompt=[scorer.prompts[0]])
    print(ready, flush=True)
    # No access log, since a file's name may be a student's.
    config = uvicorn.Config(app, lifespan="off", ws="none", access_log=False, log_level="warning")
    uvicorn.Server(config).run([listener])
