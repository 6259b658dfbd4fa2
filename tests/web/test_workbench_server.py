"""The workbench as a process: who gets in, and what kills and a full disk do."""

import os
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from aes_lightning import InputError
from aes_lightning.workbench.home import kept_address, opening_address
from aes_lightning.workbench.scheduler import file_tasks
from benchmarks.workbench_app import App, wait_for
from tests.running import COMMAND
from tests.tables import verb
from tests.workbench.bench import ROWS, sample_class

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="It limits and kills processes."),
]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    running = App(tmp_path_factory.mktemp("server") / "workbench")
    yield running
    assert running.kill() == ""


def paused_class(app):
    """Add a class with no scorer at work, which would take seconds to start."""
    app.post(f"a/{(number := app.create())}/pause")
    app.add(number, "a.csv", sample_class(4, 0))
    return number, [essay.id for essay in app.essays(number)]


def test_only_its_own_pages_get_in(app):
    address = urlsplit(app.address)
    bare = f"http://{address.netloc}"
    for url, headers, status in [
        ("", {}, 200),
        (f"{bare}/", {}, 403),
        (f"{bare}/static/common.js", {}, 403),
        (f"{bare}{address.path[:-2]}/", {}, 403),
        (f"{bare}/é/", {}, 403),
        ("", {"Host": "school.example"}, 400),
        ("", {"Origin": "null"}, 403),
        ("", {"Origin": "http://127.0.0.1:1"}, 403),
        ("", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        (f"a/{10**30}/review", {}, 404),
        ("a/one/review", {}, 404),
    ]:
        answer = app.client.get(url, headers=headers)
        assert answer.status_code == status, (url, headers)
        assert answer.headers["Cache-Control"] == "no-store"
        assert status == 200 or status == 404 or address.path not in answer.text
    once = opening_address(app.store, kept_address(app.store.folder))
    assert [app.client.get(once).status_code for _ in range(2)] == [200, 403]


def test_its_files_are_the_users_alone(app, tmp_path):
    paused_class(app)
    paths = [app.store.folder, *app.store.folder.rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    (tmp_path / "essay.docx").touch()
    with pytest.raises(InputError, match="has other files"):
        verb("app", tmp_path)


def test_the_server_loads_no_model():
    code = "import sys, aes_lightning.web.workbench.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"torch", "pandas", "scipy", "matplotlib", "openpyxl"}.isdisjoint(loaded)


def test_a_second_app_opens_the_first(app, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser)}
    command = [*COMMAND, "app", app.store.folder]
    assert app.address in subprocess.check_output(command, env=environment, text=True)
    assert app.client.get((tmp_path / "opened").read_text().strip()).url == app.address


def test_of_grades_that_race_one_is_saved_and_the_others_are_told(app):
    number, [essay, *_] = paused_class(app)
    with ThreadPoolExecutor(6) as tabs:
        answers = list(tabs.map(lambda grade: app.mark(number, essay, 0, grade), "123456"))
    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200, *[409] * 5]
    assert app.essays(number)[0].written == {"Grade": str(statuses.index(200) + 1)}


def test_a_full_disk_loses_nothing_and_says_so(app):
    import resource

    number, [first, second, *_] = paused_class(app)
    app.mark(number, first, 0, "4").raise_for_status()
    room = resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, (0, room[1]))
    try:
        refused = app.mark(number, second, 0, "5")
        upload = app.client.post(f"a/{number}/uploads?name=b.txt", content=ROWS[9]["essay"])
        assert "By you <span>1<" in app.client.get(f"a/{number}/review").text
    finally:
        resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, room)
    assert (refused.status_code, upload.status_code) == (507, 507)
    assert "This was not saved" in refused.json()["detail"]
    assert not any(path.is_file() for path in app.store.scratch.rglob("*"))
    app.mark(number, second, 0, "5").raise_for_status()
    assert [stored.written for stored in app.essays(number)[:2]] == [{"Grade": "4"}, {"Grade": "5"}]


def test_a_task_whose_process_dies_is_shown_and_can_be_tried_again(app):
    number, _ = paused_class(app)
    upload = app.send(number, "b.csv", sample_class(2, 0, first=9))
    app.once_read(number, upload)

    def is_idle():
        with app.store.reading() as db:
            return not file_tasks(app.store, db)

    # Otherwise the kill may fall on another task, such as the class's corrections.
    wait_for(is_idle)
    time.sleep(0.5)
    lists = Path(f"/proc/{app.process.pid}/task").glob("*/children")
    [reader] = [
        int(child)
        for path in lists
        for child in path.read_text().split()
        if "spawn_main" in Path(f"/proc/{child}/cmdline").read_text()
    ]
    os.kill(reader, signal.SIGSTOP)
    app.post(f"a/{number}/uploads/{upload}/picks", {"id": ""})
    assert "Reading the file" in app.client.get(f"a/{number}/essays").text
    time.sleep(1)
    os.kill(reader, signal.SIGKILL)
    wait_for(lambda: "Reading it failed" in app.client.get(f"a/{number}/essays").text)
    app.post(f"a/{number}/resume")
    assert app.once_read(number, upload).preview.count == 2
    app.post(f"a/{number}/pause")


def test_a_file_past_the_limit_is_refused_before_it_is_sent(app):
    address = urlsplit(app.address)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"POST {address.path}a/1/uploads?name=a.zip HTTP/1.1\r\nHost: localhost\r\n"
        connection.sendall(f"{head}Content-Length: 500000001\r\n\r\n".encode())
        assert connection.recv(12).endswith(b"413")


def test_work_can_be_cancelled_and_goes_on_after_a_kill(tmp_path):
    with App(tmp_path) as app:
        number = app.create()
        cancelled = app.send(number, "a.csv", sample_class(200, 0))
        app.post(f"a/{number}/uploads/{cancelled}/remove")
        assert not app.store.upload_path(number, cancelled).exists()
        app.add(number, "a.csv", sample_class(12, 9))
        app.post(f"a/{number}/pause")
        assert "The scorer is paused" in app.client.get(f"a/{number}/grade").text
        app.post(f"a/{number}/resume")
        app.mark(number, app.essays(number)[9].id, 0, "2").raise_for_status()
        late = app.send(number, "late.txt", ROWS[20]["essay"].encode())
        assert app.kill() == ""
    with App(tmp_path) as again:
        assert again.address == app.address
        assert again.once_read(number, late).preview.count == 1
        assert wait_for(lambda: again.assignment(number).learning).graded == 10
        again.post("quit")
        assert (again.process.communicate(timeout=60)[0], again.process.returncode) == ("", 0)
