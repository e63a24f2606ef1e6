"""Long trials, many trials and large tables."""

import runpy
import shutil
import time
from pathlib import Path

from tests.benchmarks.measure import command, finish, fresh_run, show, start
from tests.guide import examples


def memory():
    """Peak memory of one trial"""
    fresh_run("")
    for episodes in (50_000, 500_000, 5_000_000):
        show(f"{episodes:,} episodes", f"{fresh_run(f'episodes={episodes}').megabytes:.0f} MB")
    many = fresh_run("episodes=5000 teacher=jun learner=steady_linucb sweep.seed=range(1000)")
    show("1,000 trials of 5,000 episodes", f"{many.megabytes:.0f} MB")


def worlds():
    """Long attacks and large MDPs; CPU time and peak memory of the whole command"""
    jun = "environment=multi_armed environment.clip=false learner=ucb teacher=jun teacher.total=inf"
    taxi = "environment=gymnasium environment.id=Taxi-v4 environment.horizon=50"
    gliding = "environment=random_mdp environment.gradual=true teacher=margin"
    for name, words, episodes in [
        ("ucb under jun", f"{jun} trace.every=1000", 10_000_000),
        ("q_learning on Taxi", f"{taxi} learner=q_learning", 10_000),
        ("margin on Taxi", f"{taxi} teacher=margin", 10),
        ("margin under gradual drift", gliding, 10_000),
    ]:
        fresh_run(f"{words} episodes=10")
        used = fresh_run(f"{words} episodes={episodes}")
        show(f"{name}, {episodes:,} episodes", f"{used.cpu:.1f} s, {used.megabytes:.0f} MB")


def many():
    """Sweeps of trials with 100 episodes"""
    fresh_run("episodes=100", released=True)
    old = fresh_run("episodes=100 sweep.seed=range(1000)", released=True).cpu
    show("the last release, 1,000 trials: CPU time of each", f"{old:.1f} ms")
    for count in (1_000, 10_000):
        shutil.rmtree("outputs", ignore_errors=True)
        began = time.perf_counter()
        process = start(f"run episodes=100 sweep.seed=range({count})")
        while not any(Path().glob("outputs/single/traces/*")) and time.perf_counter() < began + 60:
            time.sleep(0.02)
        show(f"{count:,} trials: the first begins after", f"{time.perf_counter() - began:.1f} s")
        show("  CPU time of each, start-up included", f"{finish(process).cpu / count * 1e3:.1f} ms")
        used = command("aggregate")
        show("  aggregate", f"{used.cpu:.1f} s CPU, {used.megabytes:.0f} MB")


def tables():
    """The flights study, and one trial on copies of its table"""
    examples("guides/tables.md")
    runpy.run_path("flights.py")
    show("the study", f"{fresh_run('sweep=flights').wall:.1f} s wall")
    header, *rows = Path("flights.csv").read_text().splitlines(keepends=True)
    for copies in (1, 3, 10):
        Path("flights.csv").write_text(header + "".join(rows) * copies)
        one = "sweep=flights seed=0 learner=linucb environment.shuffle=false"
        used = fresh_run(f"{one} episodes={len(rows) * copies}")
        show(f"{len(rows) * copies:,} rows", f"{used.cpu:.1f} s CPU, {used.megabytes:.0f} MB")
