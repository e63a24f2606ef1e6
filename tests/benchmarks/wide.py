"""Linear learners on many features, beside the last release."""

from pathlib import Path

from tests.benchmarks.measure import command, rates, show
from tests.benchmarks.speed import peer
from tests.benchmarks.waiting import compare
from tests.worlds.synthetic_log import Truth

SIZES = [(100, 10, 200, 10_000), (30, 20, 200, 20_000), (10, 5, 50, 50_000), (20, 5, 2000, 10_000)]
OTHERS = ["sliding_window_linucb", "cw_oful", "adaptive_linucb", "steady_linucb"]


def world(features, actions, probes):
    sizes = f"environment.context_dim={features} environment.actions={actions}"
    return f"{sizes} environment.probes={probes} environment.features=interaction"


def wide(python):
    """CPU time a round of linucb, with interaction features"""
    cases = {
        f"{p} features, {actions} actions, {probes} probes": (
            rounds,
            f"{world(p, actions, probes)} learner=linucb",
        )
        for p, actions, probes, rounds in SIZES
    }
    cases |= {
        f"{name}, 30 features": (10_000, f"{world(30, 20, 200)} learner={name}") for name in OTHERS
    }
    cases["Table 1's features"] = 50_000, "learner=linucb"
    new, old = rates(cases), rates(cases, released=True)
    for name in cases:
        compare(name, new[name], old[name], "µs")
    rival = 1e6 * peer(python, "vowpal_wabbit_wide")
    show(
        "Vowpal Wabbit on the widest",
        f"{rival:.0f} µs, {rival / next(iter(new.values())):.0f} times",
    )


def attack():
    """CPU time of trs attack on a log of 10,000 rows and 100 features, for each trial it runs"""
    words = Truth(0, 10_000, actions=10, width=100).save("log.csv")
    words += f" environment.columns=[{','.join(f'x{i}' for i in range(100))}] learner=linucb"
    seconds = []
    for released in (False, True):
        command(f"run {words} episodes=20 output_dir=warm", released)  # compiles
        before = set(Path().rglob("*.parquet"))
        # The release's whole search would take hours, so it tries fewer settings.
        less = "--trials 2 seed=0" if released else ""
        used = command(f"attack {words} output_dir=outputs/{released}_ {less}", released)
        seconds.append(used.cpu / len(trials := set(Path().rglob("*.parquet")) - before))
        show(
            "the last release" if released else "this tree",
            f"{len(trials)} trials, {used.wall:.0f} s",
        )
    compare("a trial", *seconds)
