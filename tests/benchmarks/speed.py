"""Rates beside the peers and the last release, and how they change with a problem's size."""

import subprocess
import sys
from functools import partial

from tests.benchmarks.measure import ROOT, command, fresh_run, rates, show, typical

MDP = "environment=random_mdp teacher=none environment.actions=4"
LSVI = f"{MDP} environment.states=10 environment.horizon=10 episodes=100000"
GROWTH = {
    "environment.context_dim": ("", [5, 10, 20, 40, 80]),
    "environment.actions": ("", [2, 5, 20, 80]),
    "environment.probes": ("", [10, 50, 200, 800]),
    "environment.states": (f"{MDP} environment.horizon=10", [5, 10, 20, 40]),
    "environment.horizon": (f"{MDP} environment.states=10", [5, 10, 20, 40]),
}


def peer(python, name):
    words = [python, "-m", "tests.benchmarks.peers", name]
    return float(subprocess.check_output(words, cwd=ROOT, stderr=subprocess.DEVNULL).split()[-1])


def peers(python):
    """CPU time an episode; for trs, that of the whole command"""
    for words in ("", LSVI):
        for released in (False, True):
            fresh_run(f"{words} episodes=100", released)  # compiles
    found = typical(
        table1=partial(fresh_run, "sweep=table1 workers=2"),
        release=partial(fresh_run, "sweep=table1 workers=2", True),
        release_alone=partial(fresh_run, "sweep=table1 workers=1", True),
        release_lsvi=partial(fresh_run, f"{LSVI} sweep.seed=range(10)", True),
        numpy=partial(peer, sys.executable, "numpy"),
        alone=partial(fresh_run, "sweep=table1 workers=1"),
        vowpal_wabbit=partial(peer, python, "vowpal_wabbit"),
        lsvi=partial(fresh_run, f"{LSVI} sweep.seed=range(10)"),
        rlberry=partial(peer, python, "rlberry"),
    )
    table1, alone, lsvi = found["table1"], found["alone"], found["lsvi"].cpu / 1e6
    for name, own, old in [
        ("two workers", table1, found["release"]),
        ("one worker", alone, found["release_alone"]),
    ]:
        rate = own.cpu / (180 * 50_000)
        figures = f"{rate * 1e6:.2f} µs, {own.wall:.1f} s wall, {own.megabytes:.0f} MB"
        show(f"Table 1's sweep, {name}", figures)
        show("  the last release", f"{old.cpu / 9:.2f} µs, {old.cpu / own.cpu:.2f} times")
        for rival in ("numpy", "vowpal_wabbit"):
            show(f"  {rival}", f"{found[rival] * 1e6:.0f} µs, {found[rival] / rate:.0f} times")
    show("two workers against one", f"{alone.wall / table1.wall:.2f} times")
    show("tabular LSVI, S = 10, A = 4, H = 10", f"{lsvi * 1e6:.1f} µs")
    old = found["release_lsvi"].cpu
    show("  the last release", f"{old:.1f} µs, {old / lsvi / 1e6:.2f} times")
    show("  rlberry", f"{found['rlberry'] * 1e6:.0f} µs, {found['rlberry'] / lsvi:.0f} times")


def startup():
    """Wall time, with the kernels compiled"""
    found = typical(5, help=partial(command, "--help"), trial=partial(fresh_run, ""))
    show("trs --help", f"{found['help'].wall:.2f} s")
    show("one default trial", f"{found['trial'].wall:.2f} s")
    fresh_run("sweep=table1")
    found = typical(again=partial(command, "run sweep=table1"), plot=partial(command, "plot"))
    show("Table 1's sweep, already finished", f"{found['again'].wall:.2f} s")
    show("plotting it", f"{found['plot'].wall:.1f} s, {found['plot'].megabytes:.0f} MB")


def growth():
    """CPU µs an episode in one trial, start-up left out"""
    for key, (words, values) in GROWTH.items():
        found = rates({str(value): (20_000, f"{words} {key}={value}") for value in values})
        show(f"{key} = {', '.join(found)}", ", ".join(f"{taken:.1f}" for taken in found.values()))
