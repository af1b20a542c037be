"""Nothing leaves the machine: no process of a run so much as looks up a name."""

import os
import subprocess
import sys

from tests.pictures import fill

# Python imports this as it starts, in each worker too.
WATCH = """
import os, sys

def watch(event, arguments):
    calls = ("connect", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr")
    # The runtime's own telemetry is in C++, out of a hook's sight.
    reports = event == "import" and arguments[0] == "onnxruntime"
    if reports:
        note(f"telemetry off: {os.environ.get('ORT_DISABLE_TELEMETRY')}")
    elif event.removeprefix("socket.") in calls:
        note(f"{event} {arguments}")
        raise OSError("no network")

def note(line):
    with open(os.path.join(os.path.dirname(__file__), "log"), "a") as log:
        print(line, file=log)

sys.addaudithook(watch)
"""


def test_indexing_and_searching_attempt_no_connection(tiny_model, photos, tmp_path):
    fill(photos, 2)
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    for command in (
        ["index", photos, "--jobs", "1", "--features", "semantic"],
        ["search", "a dog"],
    ):
        subprocess.run([sys.executable, "-m", "lookalike", *command], env=environment, check=True)
    noted = (tmp_path / "log").read_text().splitlines()
    assert set(noted) == {"telemetry off: 1"} and len(noted) >= 2  # a worker, and the search
