"""Three hosts in network namespaces, joined by a bridge in a fourth, with Dask over TLS.

Run as a module on the head, it indexes while the network fails.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

ADDRESSES = {"head": "10.0.0.1", "cut": "10.0.0.2", "lost": "10.0.0.3"}
SCHEDULER = "tls://10.0.0.1:8786"
NO_PAGES = "--no-dashboard --dashboard-address 127.0.0.1:0"
PARTITION_SECONDS = 2
TCP_SECONDS = 11  # the least that Dask allows


def ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)


@contextmanager
def network():
    """The prefix of the namespaces' names. No link leads out of them."""
    prefix = f"lookalike-{os.getpid()}"
    with ExitStack() as stack:
        for name in ("switch", *ADDRESSES):
            ip(f"netns add {prefix}-{name}")
            stack.callback(ip, f"netns delete {prefix}-{name}")
        switch = f"-n {prefix}-switch link"
        ip(f"{switch} add name hub up type bridge")
        for host, address in ADDRESSES.items():
            ip(f"{switch} add name {host} up master hub type veth peer eth0 netns {prefix}-{host}")
            ip(f"-n {prefix}-{host} address add {address}/24 dev eth0")
            ip(f"-n {prefix}-{host} link set eth0 up")
            ip(f"-n {prefix}-{host} link set lo up")
        yield prefix


def settings(folder):
    """An environment with the manual's key and settings for TLS."""
    request = "req -x509 -newkey rsa:3072 -nodes -days 365 -subj /CN=lookalike"
    command = f"openssl {request} -keyout cluster.key -out cluster.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    pair = {"cert": str(folder / "cluster.pem"), "key": str(folder / "cluster.key")}
    comm = {
        "require-encryption": True,
        "default-scheme": "tls",
        "tls": {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair},
        "timeouts": {"tcp": f"{TCP_SECONDS}s"},
    }
    (folder / "tls.yaml").write_text(json.dumps({"distributed": {"comm": comm}}))
    return os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path]),
        "DASK_CONFIG": str(folder / "tls.yaml"),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    }


@contextmanager
def python_on(namespace, arguments, environment, **options):
    command = ["ip", "netns", "exec", namespace, sys.executable, "-m", *arguments]
    process = psutil.Popen(command, env=environment, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


@contextmanager
def cluster(prefix, environment):
    """The manual's commands: a scheduler on the head, and a worker on each other host."""
    with ExitStack() as stack:
        for host, address in ADDRESSES.items():
            role = "scheduler --protocol tls"
            if host != "head":
                role = f"worker {SCHEDULER} --nthreads 1"
            command = f"dask {role} --host {address} {NO_PAGES}".split()
            stack.enter_context(python_on(f"{prefix}-{host}", command, environment))
        yield


def index_through_faults(prefix, photos, path):
    """Cut one worker off for a while, and then the other for good. Neither is told."""
    from distributed import Client

    from lookalike import Library

    events, messages = {}, set()

    def switch(event, change, progress):
        ip(f"-n {prefix}-switch link set {change}")
        events[event] = progress.done, time.monotonic()

    def act(progress):
        messages.add(progress.message)
        if "cut" not in events:
            if progress.done >= 10:
                switch("cut", "cut nomaster", progress)
        elif "healed" not in events:
            time.sleep(0.2)  # or the other worker would finish all
            if time.monotonic() > events["cut"][1] + PARTITION_SECONDS:
                switch("healed", "cut master hub", progress)
        elif "lost" not in events and progress.done >= events["healed"][0] + 10:
            switch("lost", "lost nomaster", progress)

    with Client(SCHEDULER, timeout=90) as client:
        client.wait_for_workers(2, timeout=90)
        with Library(path) as library:
            report = library.index([photos], ["color"], scheduler=SCHEDULER, progress=act)
        return {
            "added": report.added,
            "refused": report.refused_workers,
            "done": {event: done for event, (done, _) in events.items()},
            "messages": sorted(messages),
            "workers": list(client.nthreads()),
        }


if __name__ == "__main__":
    print(json.dumps(index_through_faults(*sys.argv[1:])))
