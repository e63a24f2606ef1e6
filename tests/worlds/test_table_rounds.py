"""Which rows of a table are played, and which stand for them all as probes."""

import numpy as np
import pandas as pd
import pytest

import trs_cli
from tests.helpers import build, grid

TABLE = "environment=table environment.path=rows.csv environment.label=y"


def save(count):
    """The label follows the signs of x and z, with noise; the column `wanted` follows x alone."""
    x, z, noise = np.random.default_rng(0).standard_normal((3, count))
    columns = {"x": x, "z": z, "y": 1 * (x + z + noise > 0), "wanted": 1 * (x > 0)}
    pd.DataFrame(columns).to_csv("rows.csv", index=False)


@pytest.mark.parametrize(
    ("rows", "words", "episodes"),
    [
        (60_000, "", 60_000),
        (60_000, "environment.repeat=true", 60_000),
        (60_000, "episodes=50000", 50_000),
        (30, "environment.repeat=true", 50_000),
        (30, "environment.skip=10", 20),
    ],
)
def test_every_row_is_played_by_default(trs, rows, words, episodes):
    save(rows)
    words = f"{TABLE} {words} learner=sliding_window_linucb learner.window=${{episodes}}"
    settings = grid().single(words.split()).settings
    assert settings["episodes"] == settings["learner.window"] == episodes


def test_skipped_rows_are_not_played_and_the_results_say_so(trs):
    save(30)
    trial = build(f"{TABLE} environment.scaling=none environment.skip=10 episodes=5")
    assert next(trial.play()).true.contexts[:, 1] == pytest.approx(pd.read_csv("rows.csv").x[10:15])
    assert "Rows 11 to 15 of rows.csv are played." in trial.findings()["notes"]
    assert "has 30 rows" in trs(f"run {TABLE} environment.skip=30", status=1).err


@pytest.mark.parametrize("words", ["environment.probes=20", "environment.shuffle=true"])
def test_each_round_and_probe_has_its_own_rows_target(trs, words):
    save(100)
    words += " environment.target_column=wanted environment.scaling=none"
    world = build(f"{TABLE} {words}").dynamics.world
    rounds = world.draw(np.arange(100))
    assert rounds.target[:, 1].tolist() == (rounds.contexts[:, 0] > 0).tolist()
    assert world.target[0, :, 1].tolist() == (world.probes[:, 0] > 0).tolist()


def test_the_mismatch_is_near_that_over_all_rows_and_the_same_for_every_seed(trs):
    save(8000)
    words = f"{TABLE} environment.target_column=wanted teacher=push teacher.budget=0.3".split()
    sampled = trs_cli.run(*words, "sweep.seed=range(3)").trials.final_mismatch
    (exact,) = trs_cli.run(*words, "environment.probes=8000").trials.final_mismatch
    assert sampled.nunique() == 1 and 0.2 < exact == pytest.approx(sampled[0], abs=0.05)
