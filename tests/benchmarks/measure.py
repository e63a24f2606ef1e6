"""Timing whole commands."""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

TRS = str(Path(sys.executable).with_name("trs"))
REPEATS = 3
# A child's peak memory counts from its parent's size, so a small process starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def start(words):
    launch = [sys.executable, "-c", LAUNCHER, TRS, *words.split()]
    return subprocess.Popen(launch, stdout=subprocess.PIPE)


def finish(process):
    wall, cpu, peak = map(float, process.communicate()[0].split())
    return Usage(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def command(words):
    return finish(start(words))


def fresh_run(words):
    shutil.rmtree("outputs", ignore_errors=True)
    return command(f"run {words}")


def typical(repeats=REPEATS, **measurements):
    """The median of some turns each. They alternate, so that a busy spell hits them alike."""
    turns = [{name: take() for name, take in measurements.items()} for _ in range(repeats)]
    columns = {name: [turn[name] for turn in turns] for name in measurements}
    return {
        name: Usage(*map(median, zip(*own, strict=True)))
        if isinstance(own[0], Usage)
        else median(own)
        for name, own in columns.items()
    }


def show(what, figure):
    print(f"  {what:<58}{figure}", flush=True)
