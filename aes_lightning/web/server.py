"""A socket, and the server on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from aes_lightning.errors import InputError
from aes_lightning.web.limits import STOPPING_SECONDS

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def listen(host: str, port: int, options: str = "--port or --host") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot listen: {cause}. Give another {options}.") from error
    # Or each answer on a kept connection waits 40 ms between its header and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def server_for(app: ASGIApp) -> uvicorn.Server:
    # No access log, since a file's name may be a student's.
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="warning",
        timeout_graceful_shutdown=STOPPING_SECONDS,
    )
    return uvicorn.Server(config)
