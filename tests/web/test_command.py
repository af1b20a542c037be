"""`lookalike serve`, as a process of its own."""

import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from typer.testing import CliRunner

from lookalike import UsageError
from lookalike.cli import app
from tests.pictures import picture
from tests.web.serving import Client, encoded


def begin_upload(client):
    """One that never ends."""
    host, port = client.base_url.host, client.base_url.port
    sender = socket.create_connection((host, port))
    sender.sendall(
        f"POST /api/uploads HTTP/1.1\r\nHost: {host}\r\nContent-Length: 1000\r\n"
        f"Authorization: Bearer {client.server.token}\r\n\r\nthe start".encode()
    )
    return sender


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_during_an_upload_leaves_nothing_and_nothing_shows_the_token(tmp_path, stop):
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "lookalike", "serve", "--no-browser", "--port", "0"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as at a terminal
    ) as process:
        try:
            origin, token = process.stdout.readline().strip().split("/#token=")
            with Client(SimpleNamespace(origin=origin, token=token)) as client:
                if stop == signal.SIGINT:
                    client.upload(encoded(picture(1)))
                sender = begin_upload(client)
            while len(list(temporary.glob(".*/*"))) < 1 + (stop == signal.SIGINT):
                assert process.poll() is None
                time.sleep(0.02)
            server = psutil.Process(process.pid)
            assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
            assert not any(token in " ".join(p.cmdline()) for p in [server, *server.children()])
            with sender:
                process.send_signal(stop)
                output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0
    assert token not in output + errors
    assert errors.splitlines()[1:] == ["Stopped. What was indexed is kept."]
    assert not list(temporary.iterdir())


def test_a_missing_folder_is_refused_at_once(tmp_path):
    result = CliRunner().invoke(app, ["serve", str(tmp_path / "absent"), "--no-browser"])
    assert isinstance(result.exception, UsageError)
    assert "There is no folder" in str(result.exception)
