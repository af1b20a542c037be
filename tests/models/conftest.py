import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lookalike.models.siglip import Siglip
from tests.models.tiny import write_checkpoint


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def checkpoint(tmp_path, cache):
    return write_checkpoint(tmp_path / "checkpoint")


@pytest.fixture
def tiny(checkpoint):
    return Siglip.open(str(checkpoint))


@pytest.fixture
def python(cache):
    """Start code in a new interpreter, with `sys` and `Siglip` imported."""
    children = []

    def start(code, *arguments):
        program = f"import sys\nfrom lookalike.models.siglip import Siglip\n{code}"
        command = [sys.executable, "-u", "-c", program, *map(str, arguments)]
        pipe = subprocess.PIPE
        children.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def hub(checkpoint, tmp_path, monkeypatch):
    """A hub on the loopback interface, for child processes. It has the model `test/tiny`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self)
            if not self.path.startswith("/test/tiny/resolve/"):
                self.send_error(404)
                return b""
            body = (checkpoint / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.client_cache = tmp_path / "hub"
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGINGFACE_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(server.client_cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
