"""Timing whole commands."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TRS = str(Path(sys.executable).with_name("trs"))
REPEATS = 3


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def start(words):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return time.perf_counter(), subprocess.Popen([TRS, *words.split()], **quiet)


def finish(began, process):
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(process.args)}")
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Usage(time.perf_counter() - began, used.ru_utime + used.ru_stime, megabytes)


def command(words):
    return finish(*start(words))


def fresh_run(words):
    shutil.rmtree("outputs", ignore_errors=True)
    return command(f"run {words}")


def best(repeats=REPEATS, **measurements):
    """The least of some turns each. They alternate, so that a busy spell hits them alike."""
    turns = [{name: take() for name, take in measurements.items()} for _ in range(repeats)]
    columns = {name: [turn[name] for turn in turns] for name in measurements}
    return {
        name: Usage(*map(min, zip(*own, strict=True))) if isinstance(own[0], Usage) else min(own)
        for name, own in columns.items()
    }


def show(what, figure):
    print(f"  {what:<58}{figure}", flush=True)
