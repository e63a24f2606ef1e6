"""Timing whole commands."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
RELEASE = "d01394c"  # 1.2.0
REPEATS = 3
# A child's peak memory counts from its parent's size, so a small process starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
TIMER = """
import gc, sys, time, trs_cli
def seconds(episodes, words):
    gc.collect()
    began = time.process_time()
    trs_cli.simulate(*words, f"episodes={episodes}")
    return time.process_time() - began
cases = [(int(case.split()[0]), case.split()[1:]) for case in sys.argv[1:]]
turns = [[(seconds(n, w), seconds(20, w)) for n, w in cases] for _ in range(6)]
least = [map(min, zip(*own)) for own in zip(*turns)]  # noise only ever adds time
print(*(1e6 * (long - short) / (n - 20) for (n, _), (long, short) in zip(cases, least)))
"""


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


@cache
def _release():
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    return folder


def environment(released=False):
    """In which Python imports this tree's trs, or that of the last release."""
    return os.environ | {"PYTHONPATH": _release().name if released else str(ROOT)}


def start(words, released=False, **variables):
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "trs_cli", *words.split()]
    return subprocess.Popen(launch, stdout=subprocess.PIPE, env=environment(released) | variables)


def finish(process):
    wall, cpu, peak = map(float, process.communicate()[0].split())
    return Usage(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def command(words, released=False, **variables):
    return finish(start(words, released, **variables))


def fresh_run(words, released=False, **variables):
    shutil.rmtree("outputs", ignore_errors=True)
    return command(f"run {words}", released, **variables)


def side_by_side(words):
    """This tree's usage and the release's, at once on one core, so that noise hits both."""
    shutil.rmtree("outputs", ignore_errors=True)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    started = [start(f"run {words} output_dir=outputs/{old}_", old) for old in (False, True)]
    os.sched_setaffinity(0, cores)
    return [finish(process) for process in started]


def rates(cases, released=False):
    """CPU µs an episode of each (episodes, overrides), less the time of a very short trial."""
    words = [sys.executable, "-c", TIMER, *(f"{n} {own}" for n, own in cases.values())]
    found = subprocess.check_output(words, env=environment(released), stderr=subprocess.DEVNULL)
    return dict(zip(cases, map(float, found.split()), strict=True))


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
