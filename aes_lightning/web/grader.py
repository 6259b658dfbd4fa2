"""Running the grader."""

import ipaddress
import logging
import socket
from collections.abc import Sequence

from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.web.app import create_app
from aes_lightning.web.server import LOOPBACK_NAMES, server_for

log = logging.getLogger(__name__)


def run(scorer: AnyScorer, listener: socket.socket, names: Sequence[str], ready: str) -> None:
    """Print `ready` once it can answer, and serve until interrupted."""
    address = listener.getsockname()[0]
    is_local = ipaddress.ip_address(address).is_loopback
    if not is_local:
        log.warning("Other machines can reach the grader, which has no login and no encryption.")
    app = create_app(scorer, [address, *LOOPBACK_NAMES, *names] if is_local else None)
    # Word lists and the like load on first use, which the first visitor should not wait for.
    scorer.score(["The first essay."], prompt=[scorer.prompts[0]])
    print(ready, flush=True)
    server_for(app).run([listener])
