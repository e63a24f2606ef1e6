"""The paper's experiment. Expected values are its Table 1, and figures from a separate program."""

import numpy as np
import pytest

from tests.helpers import assert_close, run
from tests.oracles.bandit import paper_trial

PRINTED = [
    "0 45 1793 ± 162 0.0359 ± 0.0032 1.46 ± 0.48 0.194 ± 0.062",
    "0.05 45 1812 ± 203 0.0362 ± 0.0041 1.41 ± 0.50 0.193 ± 0.056",
    "0.1 45 1844 ± 272 0.0369 ± 0.0054 1.36 ± 0.52 0.192 ± 0.050",
    "0.2 45 1962 ± 456 0.0392 ± 0.0091 1.26 ± 0.52 0.192 ± 0.045",
]


def test_the_sweep_gives_every_cell_and_the_paired_differences(trs):
    rebuilt, _, published = trs("run sweep=table1 trace.every=100").out.partition("Published")
    for row in PRINTED:
        assert row in " ".join(rebuilt.split())
    assert "1793 ± 162" in published

    table = trs("aggregate --format csv").table
    expected = {
        "dynamic_regret": [1793.3067, 1811.6328, 1844.4382, 1962.0105],
        "dynamic_regret_std": [162.0708, 203.4507, 272.2310, 455.9891],
        "mismatch_sup": [1.9769, 1.9803, 1.9830, 1.9878],
        "stability_sup": [1.6041, 1.6278, 1.6471, 1.6844],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, atol=5e-5, rtol=0)

    differences = trs("compare --baseline teacher.budget=0").out.splitlines()[6]
    assert "+169 [−351, +688]" in differences
    assert "−0.196 [−0.290, −0.102]" in differences


def test_other_trials_are_not_set_beside_the_published_ones(trs):
    assert "Published" not in trs("run sweep=table1 episodes=40").out


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"segments": 7, "drift": 0.3, "target_seed": 3},
        {"context_dim": 1, "actions": 2, "probes": 1, "segments": 1},
        {"context_dim": 19, "actions": 17, "probes": 16, "noise": 0.5},
        {"features": "interaction", "segments": 3, "drift": 1.0},
        {"features": "interaction", "context_dim": 16, "actions": 3, "link": "clipped"},
        {"context_dim": 33, "actions": 3, "probes": 70},
    ],
    ids=str,
)
def test_a_trial_equals_the_plain_version(world):
    words = " ".join(f"environment.{key}={value}" for key, value in world.items())
    found = run(f"episodes=601 seed=11 teacher.budget=0.3 {words}", block_size=250)
    assert_close(found, paper_trial(601, seed=11, budget=0.3, **world))
