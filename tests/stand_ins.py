"""Servers on loopback that play the Hub and W&B, well or badly, and a disk that is full."""

import gzip
import hashlib
import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "1" * 40


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        self.server.requests.append(f"{self.command} {self.path}")
        with suppress(OSError):
            self.server.behave(self)

    do_GET = do_HEAD = do_POST = do_PUT = serve  # noqa: N815

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in(behave):
    """Gives its address and its list of requests. `refuses` holds a port and does not listen."""
    if behave is refuses:
        with socket.socket() as held:
            held.bind(("127.0.0.1", 0))
            yield f"http://127.0.0.1:{held.getsockname()[1]}", []
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.behave, server.requests, server.ended = behave, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.requests
        finally:
            server.ended.set()
            server.shutdown()


def refuses(request):
    raise AssertionError("No request gets this far.")


def drops(request):
    request.connection.shutdown(socket.SHUT_RDWR)


def never_answers(request):
    request.server.ended.wait()


def rejects_the_key(request):
    request.answer(401, b'{"errors":[{"message":"user is not logged in"}]}')


def hub_of(folder, is_mirror=False):
    """Serve the files of `folder` under any model's name. A mirror answers with a bare 404."""

    def behave(request):
        path, headers = folder / request.path.rpartition("/")[2], {"X-Repo-Commit": COMMIT}
        if not path.is_file():
            why = {} if is_mirror else headers | {"X-Error-Code": "EntryNotFound"}
            return request.answer(404, headers=why)
        content = path.read_bytes()
        headers["ETag"] = hashlib.sha256(content).hexdigest()
        return request.answer(200, content, headers)

    return behave


def wandb_that_fails_after_the_start(request):
    body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
    if request.headers.get("Content-Encoding") == "gzip":
        body = gzip.decompress(body)
    if request.path != "/graphql" or getattr(request.server, "started", False):
        return request.answer(503)
    project = {"id": "p", "name": "essays", "entity": {"id": "e", "name": "team"}}
    data = {"viewer": {"id": "v", "entity": "team", "username": "me", "teams": {"edges": []}}}
    if b"upsertBucket" in body:
        request.server.started = True
        name = json.loads(body)["variables"]["name"]
        data = {"upsertBucket": {"bucket": {"id": "b", "name": name, "project": project}}}
    return request.answer(200, json.dumps({"data": data}).encode())


@contextmanager
def disk_full_at(size):
    """Have the system refuse to let any file of this process grow past `size` bytes."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size.")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
