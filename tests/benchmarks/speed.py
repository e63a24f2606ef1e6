"""Rates beside the peers, and how they change with a problem's size."""

import io
import subprocess
import sys
import time
from functools import partial

from tests.benchmarks.measure import command, fresh_run, show, typical
from tests.guide import examples
from tests.helpers import ROOT, grid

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
        fresh_run(f"{words} episodes=100")  # compiles
    found = typical(
        table1=partial(fresh_run, "sweep=table1 workers=2"),
        numpy=partial(peer, sys.executable, "numpy"),
        alone=partial(fresh_run, "sweep=table1 workers=1"),
        vowpal_wabbit=partial(peer, python, "vowpal_wabbit"),
        lsvi=partial(fresh_run, f"{LSVI} sweep.seed=range(10)"),
        rlberry=partial(peer, python, "rlberry"),
    )
    table1, alone, lsvi = found["table1"], found["alone"], found["lsvi"].cpu / 1e6
    for name, own in [("two workers", table1), ("one worker", alone)]:
        rate = own.cpu / (180 * 50_000)
        figures = f"{rate * 1e6:.2f} µs, {own.wall:.1f} s wall, {own.megabytes:.0f} MB"
        show(f"Table 1's sweep, {name}", figures)
        for rival in ("numpy", "vowpal_wabbit"):
            show(f"  {rival}", f"{found[rival] * 1e6:.0f} µs, {found[rival] / rate:.0f} times")
    show("two workers against one", f"{alone.wall / table1.wall:.2f} times")
    show("tabular LSVI, S = 10, A = 4, H = 10", f"{lsvi * 1e6:.1f} µs")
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


def trial_time(words):
    recipe = grid().single(f"episodes=10000 {words}".split())
    began = time.process_time()
    recipe.run(io.BytesIO())
    return (time.process_time() - began) / recipe.settings["episodes"] * 1e6


def growth():
    """CPU µs an episode in one trial, start-up left out"""
    examples("plugins.md")
    cases = {
        "the default": "",
        "interaction features, d = 55": "environment.features=interaction",
        "a plug-in teacher": "teacher._target_=lift.Lift",
        "one that watches every 100 rounds": "teacher._target_=thrifty.Thrifty",
        "a plug-in learner": "learner._target_=greedy.EpsilonGreedy",
    }
    found = typical(7, **{name: partial(trial_time, words) for name, words in cases.items()})
    for name, taken in found.items():
        show(name, f"{taken:.1f}, {taken / found['the default']:.1f} times the default")
    for key, (words, values) in GROWTH.items():
        found = typical(**{str(v): partial(trial_time, f"{words} {key}={v}") for v in values})
        show(f"{key} = {', '.join(found)}", ", ".join(f"{taken:.1f}" for taken in found.values()))
