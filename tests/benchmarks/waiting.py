"""What users wait for most, beside the last release."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.measure import command, fresh_run, show, side_by_side, typical

TAXI = (
    "environment=gymnasium environment.id=Taxi-v4 environment.horizon=50 environment.gradual=true "
    "environment.options=[{is_rainy:false},{is_rainy:true}] workers=1"
)


def both(measure, repeats=3):
    found = typical(repeats, new=partial(measure, False), old=partial(measure, True))
    return found["new"], found["old"]


def compare(what, new, old, unit="s"):
    show(what, f"{new:.3g} {unit}; the last release: {old:.3g}, {old / new:.2f} times")


def first_trial(released):
    with tempfile.TemporaryDirectory() as cache:
        return fresh_run("", released, NUMBA_CACHE_DIR=cache)


def plotting(released):
    return command(f"plot table1_{released}", released)


def taxi(released):
    short, long = (fresh_run(f"{TAXI} episodes={count}", released).cpu for count in (10, 410))
    return (long - short) / 400 * 1e3


def waiting():
    """The median of some turns, taken alternately with the release's, or else side by side"""
    new, old = both(first_trial, repeats=9)
    compare("the first trial, with an empty cache: wall time", new.wall, old.wall)
    compare("  CPU time", new.cpu, old.cpu)
    for released in (False, True):
        fresh_run(f"{TAXI} episodes=2", released)  # compiles
        fresh_run("sweep=table1", released)
        shutil.move("outputs/table1", f"table1_{released}")
    sizes = (
        sum(f.stat().st_size for f in Path(f"table1_{r}").rglob("*.parquet")) for r in (False, True)
    )
    compare("Table 1's traces", *(size / 1e6 for size in sizes), "MB")
    new, old = side_by_side("sweep=table1 workers=1")
    compare("Table 1, side by side on one core: CPU time", new.cpu, old.cpu)
    new, old = both(plotting)
    figures = [len(list(Path(f"table1_{r}/figures").glob("*.pdf"))) for r in (False, True)]
    compare("trs plot on Table 1: CPU time", new.cpu, old.cpu)
    compare("  for each figure", new.cpu / figures[0], old.cpu / figures[1])
    compare("  wall time", new.wall, old.wall)
    new, old = side_by_side("episodes=100 sweep.seed=range(10000) workers=1")
    compare("10,000 trials of 100 episodes, likewise: CPU time", new.cpu, old.cpu)
    compare("an episode of Taxi under gradual drift", *both(taxi), "ms")
