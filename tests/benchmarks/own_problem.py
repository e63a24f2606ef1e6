"""Actions with features of their own, and a long log."""

from functools import partial
from pathlib import Path

from tests.benchmarks.measure import fresh_run, show, typical
from tests.benchmarks.speed import peer
from tests.worlds.synthetic_log import Truth

ROUNDS = 500_000
ITEMS = """
import numpy as np
from trs_cli import Bandit, Rounds

class Items:
    def build(self, episodes, rng):
        theta, target = rng.standard_normal((2, 8))
        def features(contexts):
            return contexts.reshape(-1, 20, 8)
        def draw(rounds):
            phi = features(contexts := rng.standard_normal((len(rounds), 160)))
            return Rounds(contexts, 1 / (1 + np.exp(-phi @ theta)), (phi @ target).argmax(1))
        probes = rng.standard_normal((50, 160))
        return Bandit(20, probes, (features(probes) @ target).argmax(1), draw, features)
"""


def items(python):
    """CPU time a round with 20 items of 8 features; for trs, that of the whole command"""
    Path("items.py").write_text(ITEMS)
    words = "environment._target_=items.Items learner=linucb teacher=push workers=1"
    fresh_run(f"{words} episodes=100")  # compiles
    found = typical(
        own=partial(fresh_run, f"{words} episodes={ROUNDS}"),
        rival=partial(peer, python, "vowpal_wabbit_items"),
    )
    rate, rival = found["own"].cpu / ROUNDS, found["rival"]
    show("LinUCB under push", f"{rate * 1e6:.1f} µs")
    show("  vowpal_wabbit", f"{rival * 1e6:.0f} µs, {rival / rate:.0f} times")


def logs():
    """Reading, checking and fitting a CSV of a million rows, 10 features and 20 actions"""
    for name, kind in {"clicks": {}, "clicks, and items of 8 features": {"items": 8}}.items():
        words = Truth(0, rows=1_000_000, actions=20, width=10, **kind).save("log.csv")
        budgets = "sweep.teacher.budget=[0,0.1,0.2,0.3,0.4,0.5]"
        for trials, sweep in [("one trial", ""), ("six of one seed", budgets)]:
            used = fresh_run(f"{words} episodes=100 {sweep}")
            show(f"{name}: {trials}", f"{used.wall:.0f} s, {used.megabytes:.0f} MB")
