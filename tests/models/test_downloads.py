"""Downloads from a hub on the loopback interface, which sends its file by way of a redirect."""

import hashlib
import os
import random
import select
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

WEIGHTS = random.Random(0).randbytes(1 << 20)
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()
HALF = len(WEIGHTS) // 2
FETCH = f"""
import huggingface_hub.constants
from lookalike.models.sources import HubSource
huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE = {HALF}
print(HubSource("test/big", ["weights"], "main", "SETTING").fetch()["weights"], end="")
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(302)
        self.send_header("Location", "/storage")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("X-Linked-Etag", DIGEST)
        self.send_header("X-Linked-Size", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        if self.path != "/storage":
            self.do_HEAD()
            return
        asked = self.headers.get("Range", "") if self.server.has_ranges else ""
        start, size = int(asked.removeprefix("bytes=").rstrip("-") or 0), len(WEIGHTS)
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("Content-Length", str(size - start))
        self.end_headers()
        body = self.server.body[start:]
        self.wfile.write(body)
        if start + len(body) < size:
            self.rfile.read()  # stall until the client has gone

    def log_message(self, *arguments):
        pass


class Socks(socketserver.StreamRequestHandler):
    """A SOCKS 5 proxy that notes the port asked for, and leads only to the hub."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.server.ports.append(int.from_bytes(self.rfile.read(10)[-2:]))
        with socket.create_connection(self.server.hub) as far:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(Hub) as server:
        server.body, server.has_ranges, server.starts = WEIGHTS, True, []
        server.blobs = tmp_path / "hf" / "hub" / "models--test--big" / "blobs"
        for name in list(os.environ):
            if name.startswith(("HF_", "HUGGINGFACE_")) or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")  # `FETCH` imports the client first
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def fetch():
    return subprocess.run([sys.executable, "-c", FETCH], capture_output=True, text=True, timeout=60)


def assert_fetches_and_leaves_nothing_else(hub):
    result = fetch()
    assert result.returncode == 0, result.stderr
    assert Path(result.stdout).read_bytes() == WEIGHTS
    assert os.listdir(hub.blobs) == [DIGEST]


def leave(hub, name, content):
    hub.blobs.mkdir(parents=True, exist_ok=True)
    (hub.blobs / name).write_bytes(content)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_an_interrupted_download_resumes(hub, ending):
    hub.body, deadline = WEIGHTS[:HALF], time.monotonic() + 60
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){FETCH}"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as child:
        while not any(part.stat().st_size == HALF for part in hub.blobs.glob("*")):
            assert child.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        child.send_signal(ending)
    hub.body = WEIGHTS
    assert_fetches_and_leaves_nothing_else(hub)
    assert hub.starts == [0, HALF]


@pytest.mark.parametrize(
    ("part", "has_ranges", "starts"),
    [
        pytest.param(WEIGHTS, True, [], id="whole"),
        pytest.param(bytes(HALF), True, [HALF, 0], id="spoilt"),
        pytest.param(WEIGHTS + b"more", True, [0], id="too long"),
        pytest.param(WEIGHTS[:HALF], False, [0], id="no ranges"),
    ],
)
def test_any_earlier_part_ends_in_the_right_file(hub, part, has_ranges, starts):
    leave(hub, f"{DIGEST}.incomplete", part)
    leave(hub, f"{DIGEST}.0123abcd.incomplete", b"as the hub's client leaves it")
    hub.has_ranges = has_ranges
    assert_fetches_and_leaves_nothing_else(hub)
    assert hub.starts == starts


def test_a_damaged_download_is_not_kept(hub):
    hub.body = WEIGHTS[::-1]
    assert "weights was damaged on the way" in fetch().stderr.splitlines()[-1]
    assert not os.listdir(hub.blobs)


def test_an_unwritable_download_folder_names_its_remedy(hub, tmp_path):
    (tmp_path / "hf").touch()
    error = fetch().stderr.splitlines()[-1]
    assert f"in {tmp_path / 'hf'}" in error and "set HF_HOME" in error


@pytest.mark.parametrize("scheme", ["socks5h", "socks"])
def test_a_socks_proxy_carries_the_download(hub, monkeypatch, scheme):
    with serving(Socks) as proxy:
        proxy.hub, proxy.ports = hub.server_address, []
        monkeypatch.delenv("no_proxy")
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_port}/")
        assert_fetches_and_leaves_nothing_else(hub)
    assert proxy.ports == [hub.server_port] * 4  # to ask, be redirected, fetch, and name the file
