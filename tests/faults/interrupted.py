"""Runs Howdah, and strikes at each step that no earlier run was struck at.

    python -m tests.faults.interrupted LAB LEDGER TASK ...

A step is a call to a host's agent that changes something there, or waits for a daemon.
"""

import contextlib
import json
import os
import random
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dev.lab import Lab
from howdah.cli.program import main
from howdah.hosts.session import Session
from howdah.onhost import wire

# Striking here costs a boot, so it is kept for steps that a power cut could leave half done.
POWER_OFF = {
    "format_new": 0.9,
    "unpack": 0.1,
    "upgrade": 1.5,
    "uninstall": 0.1,
}
ONLY_LOOK = {
    "prepare",
    "gather",
    "roster",
    "holding",
    "installed",
    "current_or_none",
    "running_jobs",
}
ALWAYS_ALIKE = {
    "lock.take",
    "control.wait",
    "health.await_datanodes",
    "health.await_hdfs",
    "health.await_nodemanagers",
    "hdfs_setup.make_folders",
}


def step_of(session, function, args):
    module, name = wire.address(function).rpartition(".")[2].split(":")
    detail = args[0] if module == "control" or name == "mark_done" else ""
    step = f"{module}.{name}"
    if name in ONLY_LOOK or (step in ALWAYS_ALIKE and os.environ.get("ALIKE_ARE_STRUCK")):
        return None
    return f"{session.name} {step} {detail}".strip()


def arm(lab, ledger):
    struck = json.loads(ledger.read_text()) if ledger.exists() else {}
    turn, exchange = threading.Lock(), Session._exchange

    def strike(session, fault):
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif fault == "cut":
            with contextlib.suppress(OSError):
                session.link._transport.sock._peer.shutdown(socket.SHUT_RDWR)
        else:
            lab[session.name].power_off()
            lab[session.name].boot()

    def striking(session, function, args, kwargs):
        step = step_of(session, function, args)
        if step is None or step in struck:
            yield from exchange(session, function, args, kwargs)
            return
        with turn, ThreadPoolExecutor(1) as pool:
            seeded, name = random.Random(step), function.__name__
            earlier = [each for each, fault in struck.items() if fault == "power off"]
            powered = name in POWER_OFF and not any(f".{name}" in each for each in earlier)
            fault = "power off" if powered else seeded.choice(["kill", "kill", "cut"])
            delay = POWER_OFF[name] if powered else seeded.choice([0.005, 0.05, 0.2])
            struck[step] = fault
            ledger.write_text(json.dumps(struck, indent=1))
            ended = threading.Event()
            # During the step, or right after it if it is quicker than the delay.
            blow = pool.submit(lambda: (ended.wait(delay), strike(session, fault)))
            try:
                yield from exchange(session, function, args, kwargs)
            finally:
                ended.set()
                blow.result()

    Session._exchange = striking


if __name__ == "__main__":
    arm(Lab.attach(sys.argv.pop(1)), Path(sys.argv.pop(1)))
    main()
