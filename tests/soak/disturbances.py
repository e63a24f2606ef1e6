"""Each disturbs sweeps at random moments, lets them go on, and says what it did."""

import io
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import psutil

from tests.execution.dask_cluster import Cluster
from tests.execution.processes import members, stored
from tests.soak.sweep import Sweep
from trs_cli.cli.main import dispatch

WORDS = "episodes=1000 sweep.seed=range(8) sweep.teacher=[mixture,push]"
PLUGIN = """
from trs_cli import Poisoned

class Dimmer:
    def poison(self, block):
        return Poisoned(block.rewards * 0.95)
"""
luck = random.Random(0)


def everything(kills):
    few = max(1, kills // 100)
    cold = Sweep(WORDS, cache=Path(os.environ["NUMBA_CACHE_DIR"]))  # which it fills
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        assert not dispatch(f"run {WORDS} output_dir=warm".split())  # forks inherit the kernels
    warm = Sweep(WORDS)
    yield full_disk(few)
    yield concurrent_runs(warm, few)
    yield lost_workers(warm, few)
    yield lost_dask_workers(warm, few)
    yield f"With the imports done: {kill(warm, kills - 3 * few, span=0.8)}"

    Path("own.py").write_text(PLUGIN)
    plugin = "episodes=1000 sweep.seed=range(8) teacher._target_=own.Dimmer"
    yield f"From the start, with a plug-in: {kill(Sweep(plugin, cold.cache), 2 * few, span=1)}"
    cold.cache = Path("first").absolute()
    yield f"With an empty compile cache: {kill(cold, few, span=0.8, afresh=True)}"
    yield first_compiles_at_once(cold)
    strays = [own for own in psutil.Process().children(recursive=True) if own.is_running()]
    assert not strays, strays


def strike(run):
    """As a user, a batch system or a failing machine would."""
    how = luck.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, "all"])
    for process in [run.pid] + [own.pid for own in members(run.pid) if how == "all"]:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL if how == "all" else how)


def kill(sweep, count, span, afresh=False):
    """Each within `span` times the length of a calm run. Only those that end a run count."""
    kills, checks = 0, sweep.checks
    while kills < count:
        if afresh:
            shutil.rmtree(sweep.cache, ignore_errors=True)
        for _ in range(min(3 if afresh else 6, count - kills)):
            run, moment = sweep.start(), time.monotonic() + luck.uniform(0, span * sweep.seconds)
            while run.running and time.monotonic() < moment:
                time.sleep(0.002)
            if struck := run.running:
                strike(run)
            if run.finish().status == 0 or not struck:
                sweep.check(run)
                break
            kills += 1
        else:
            sweep.finish()
    return f"{kills} kills in {sweep.checks - checks} sweeps"


def together(sweep, runs):
    *others, last = (run.finish(600) for run in runs)
    assert all((run.status, run.out) == (0, last.out) for run in others), [r.err for r in others]
    sweep.check(last)


def first_compiles_at_once(sweep):
    shutil.rmtree(sweep.cache)
    together(sweep, [sweep.start() for _ in range(2)])
    sweep.finish()
    return "2 first compiles at once, and a run from their cache"


def concurrent_runs(sweep, count):
    for _ in range(count):
        doomed, *runs = (sweep.start() for _ in range(4))
        time.sleep(luck.uniform(0, sweep.seconds))
        strike(doomed)
        doomed.finish()
        together(sweep, runs)
    return f"{count} times 4 runs at once into one folder, one of them killed"


def under_way(sweep, words=""):
    """With a random share of its trials stored, and others running."""
    some = luck.randint(1, 8)
    return sweep.start(f"block_size=25 {words}").until(lambda: stored(sweep.folder) >= some)


def lost_workers(sweep, count):
    for _ in range(count):
        run = under_way(sweep)
        luck.choice(psutil.Process(run.pid).children()).kill()
        assert run.finish().status == 1 and "1 of 16 trials failed" in run.err, run.err
        assert stored(sweep.folder) >= 15
        sweep.finish()
    return f"{count} lost workers, each with one trial"


def lost_dask_workers(sweep, count):
    Path("elsewhere").mkdir()
    with closing(Cluster(Path("elsewhere").absolute())) as cluster:
        workers = [cluster.add_worker()]
        for _ in range(count):
            workers.append(cluster.add_worker())
            run = under_way(sweep, f"executor=dask executor.address={cluster.address}")
            workers.pop(0).kill()
            sweep.check(run.finish())
    return f"{count} lost Dask workers, with no failed trial"


def full_disk(count):
    Path("disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16M", "tmpfs", "disk"], check=True)
    try:
        sweep = Sweep(WORDS, folder="disk/out")
        for _ in range(count):
            run = under_way(sweep)
            with Path("disk/ballast").open("wb", buffering=0) as ballast:
                while run.running:  # it takes whatever a failed trial gives back
                    with suppress(OSError):
                        ballast.write(bytes(2**24))
                    time.sleep(0.005)
            assert run.finish().status == 1 and "No space left" in run.err, run.err
            assert "Traceback" not in run.err, run.err
            Path("disk/ballast").unlink()
            sweep.finish()
    finally:
        subprocess.run(["umount", "disk"], check=True)
    return f"{count} disks that filled up"
