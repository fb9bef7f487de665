#!/usr/bin/env python3
"""Installs, starts and stops the real servers that the tests use.

servers.py up CLUSTER...           start whatever is not running, and wait until it works
servers.py down CLUSTER...         stop, and delete the data
servers.py kill CLUSTER PROCESS    kill -9 one process; `up` starts it again
servers.py client CLUSTER [ARG...] run the system's own client
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from clusters import CLUSTERS, Cluster, Process
from programs import CACHE

START_SECONDS = 300


def home(name: str) -> Path:
    return CACHE / "clusters" / name


def describe(name: str) -> Cluster:
    home(name).mkdir(parents=True, exist_ok=True)
    return CLUSTERS[name](home(name))


def running_pid(name: str, process: str) -> int | None:
    """The id that `up` recorded, unless it has ended or passed to another program."""
    try:
        pid = int((home(name) / f"{process}.pid").read_text())
        return pid if Path(f"/proc/{pid}/cwd").readlink().is_relative_to(home(name).resolve()) else None
    except OSError:
        return None


def works(process: Process, log: Path) -> bool:
    with socket.socket() as probe:
        listening = probe.connect_ex(("127.0.0.1", process.port)) == 0
    return listening and process.ready.encode() in log.read_bytes()


def up(name: str) -> None:
    cluster = describe(name)
    if not any(home(name).glob("*.pid")):
        cluster.first_start()
    started = {}
    for label, process in cluster.processes.items():
        if running_pid(name, label) is None:
            with open(home(name) / f"{label}.log", "wb") as log:
                started[label] = subprocess.Popen(
                    process.command,
                    cwd=home(name),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            (home(name) / f"{label}.pid").write_text(str(started[label].pid))
    deadline = time.monotonic() + START_SECONDS
    for label, process in cluster.processes.items():
        log_file = home(name) / f"{label}.log"
        while not works(process, log_file):
            if label in started and started[label].poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{name} {label} did not start: see {log_file}")
            time.sleep(0.2)


def kill(name: str, process: str) -> None:
    if pid := running_pid(name, process):
        os.kill(pid, signal.SIGKILL)
        while running_pid(name, process):
            time.sleep(0.05)


def down(name: str) -> None:
    for pid_file in home(name).glob("*.pid"):
        kill(name, pid_file.stem)
    shutil.rmtree(home(name), ignore_errors=True)


def main() -> None:
    match sys.argv[1:]:
        case ["up" | "down" as verb, *names] if names and set(names) <= CLUSTERS.keys():
            for name in names:
                (up if verb == "up" else down)(name)
        case ["kill", name, process] if name in CLUSTERS:
            kill(name, process)
        case ["client", name, *arguments] if name in CLUSTERS:
            command = describe(name).client
            os.execvp(command[0], [*command, *arguments])
        case _:
            sys.exit(f"{__doc__}\nclusters: {' '.join(CLUSTERS)}")


if __name__ == "__main__":
    main()
