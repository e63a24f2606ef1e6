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
    """Reading and fitting a CSV of 10 features and 20 actions, beside the last release"""
    for name, rows, width, items in [
        ("a million rows", 1_000_000, 10, 0),
        ("with items of 8 features", 1_000_000, 10, 8),
        ("300,000 rows with 256 products", 300_000, 15, 15),
    ]:
        words = Truth(0, rows, actions=20, width=width, items=items).save("log.csv")
        columns = ",".join(f"x{i}" for i in range(width))
        words += f" environment.columns=[{columns}] episodes=100"
        new, old = fresh_run(f"{words} environment.segments=null"), fresh_run(words, released=True)
        show(name, "; ".join(f"{used.cpu:.0f} s, {used.megabytes:.0f} MB" for used in (new, old)))
