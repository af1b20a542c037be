"""Running commands under a clock and a memory gauge."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

LOOKALIKE = [sys.executable, "-m", "lookalike"]
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # resident, summed over the process and all its children
    output: str
    processor_seconds: float  # of the process, and of the children that it waited for


def run(*command, **variables):
    """Run a command to its end, with these variables added to its environment."""
    began, used, peak = time.perf_counter(), _used_by_children(), 0
    environment = os.environ | {"HF_HUB_OFFLINE": "1"} | {k: str(v) for k, v in variables.items()}
    with psutil.Popen(map(str, command), stdout=subprocess.PIPE, text=True, env=environment) as job:
        while True:
            try:
                output = job.communicate(timeout=0.2)[0]
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    family = [job, *job.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
    if job.returncode:
        sys.exit(f"{command} failed")
    return Run(time.perf_counter() - began, peak / 1e6, output, _used_by_children() - used)


def _used_by_children():
    times = os.times()
    return times.children_user + times.children_system


def best_of(times, function):
    """The shortest time of several calls, in seconds."""
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - began)
    return min(seconds)
