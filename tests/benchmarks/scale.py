"""Long trials, many trials and large tables."""

import runpy
import shutil
import time
from pathlib import Path

from tests.benchmarks.measure import command, finish, fresh_run, show, start
from tests.guide import examples
from tests.helpers import grid


def memory():
    """Peak memory of one trial"""
    fresh_run("")
    for episodes in (50_000, 500_000, 5_000_000):
        show(f"{episodes:,} episodes", f"{fresh_run(f'episodes={episodes}').megabytes:.0f} MB")


def many():
    """Sweeps of trials with 100 episodes"""
    recipe = grid().single(["episodes=100"])
    list(recipe.build().blocks())
    began = time.process_time()
    for _ in range(200):
        list(recipe.build().blocks())
    simulation = (time.process_time() - began) / 200
    for count in (1_000, 10_000):
        shutil.rmtree("outputs", ignore_errors=True)
        began = time.perf_counter()
        process = start(f"run episodes=100 sweep.seed=range({count})")
        while not any(Path().glob("outputs/single/traces/*")) and time.perf_counter() < began + 60:
            time.sleep(0.02)
        show(f"{count:,} trials: the first begins after", f"{time.perf_counter() - began:.1f} s")
        each = finish(process).cpu / count - simulation
        show(
            f"  CPU time of each, beyond {simulation * 1e3:.1f} ms of simulation",
            f"{each * 1e3:.1f} ms",
        )
        used = command("aggregate")
        show("  aggregate", f"{used.cpu:.1f} s CPU, {used.megabytes:.0f} MB")


def tables():
    """The flights study, and one trial on copies of its table"""
    examples("tables.md")
    runpy.run_path("flights.py")
    show("the study", f"{fresh_run('sweep=flights').wall:.1f} s wall")
    header, *rows = Path("flights.csv").read_text().splitlines(keepends=True)
    for copies in (1, 3, 10):
        Path("flights.csv").write_text(header + "".join(rows) * copies)
        one = "sweep=flights seed=0 learner=linucb environment.shuffle=false"
        used = fresh_run(f"{one} episodes={len(rows) * copies}")
        show(f"{len(rows) * copies:,} rows", f"{used.cpu:.1f} s CPU, {used.megabytes:.0f} MB")
