"""`lookalike serve`, as a process of its own."""

import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from typer.testing import CliRunner

from lookalike import UsageError
from lookalike.cli import app
from tests.pictures import picture
from tests.web.serving import Client, encoded


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_leaves_no_upload_and_nothing_shows_the_token(tmp_path, stop):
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
                client.upload(encoded(picture(1)))
            assert list(temporary.glob("*/*.png"))
            server = psutil.Process(process.pid)
            assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
            assert not any(token in " ".join(p.cmdline()) for p in [server, *server.children()])
            process.send_signal(stop)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0
    assert token not in output + errors
    assert "Traceback" not in errors
    assert not list(temporary.iterdir())


def test_a_missing_folder_is_refused_at_once(tmp_path):
    result = CliRunner().invoke(app, ["serve", str(tmp_path / "absent"), "--no-browser"])
    assert isinstance(result.exception, UsageError)
    assert "There is no folder" in str(result.exception)
