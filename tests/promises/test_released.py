"""Short trials keep the names and the metrics that release 1.1.0 gave them.

That release wrote `released.csv`, which is never edited. A result that was wrong, or whose default
has changed, gets a row in `corrected.csv`. The plug-ins are those of the manual, and `detect`
runs without the forced exploration that it has gained.
"""

import csv
import re
import shutil
from pathlib import Path

import pytest

import trs_cli
from tests.guide import EXTEND, examples

HERE = Path(__file__).parent
METRICS = ["dynamic_regret", "mismatch", "stability"]


def stored(name):
    with (HERE / name).open(encoding="utf-8") as file:
        return {row.pop("overrides"): row for row in csv.DictReader(file)}


EXPECTED = stored("released.csv") | stored("corrected.csv")
IGNORED = "learner=bandit_over_bandit learner.exploration=0.5 learner.base="


@pytest.fixture
def trial(trs):
    examples(*EXTEND)
    for name in ("table.csv", "world.npz"):
        shutil.copy(HERE / name, name)
    return lambda overrides: trs_cli.run(*overrides.split(), "workers=1").trials.iloc[0]


def assert_released_metrics(found, overrides):
    _, *metrics = EXPECTED[overrides]
    expected = [float(EXPECTED[overrides][metric]) for metric in metrics]
    assert found[metrics].tolist() == pytest.approx(expected, rel=1e-9, abs=1e-7)


@pytest.mark.parametrize("overrides", [row for row in EXPECTED if IGNORED not in row])
def test_a_short_trial_keeps_its_name_and_its_metrics(trial, overrides):
    explores = re.search("learner=(detect|adaptive_linucb|steady_linucb)", overrides)
    found = trial(f"{overrides} learner.explore=0" if explores else overrides)
    assert found.trial == EXPECTED[overrides]["trial"]
    assert_released_metrics(found, overrides)


@pytest.mark.parametrize("overrides", [row for row in EXPECTED if IGNORED in row])
def test_a_setting_that_had_no_effect_is_refused(trial, overrides):
    with pytest.raises(trs_cli.Refusal, match=r"learner\.base\.exploration"):
        trial(overrides)
    assert_released_metrics(trial(overrides.replace("learner.exploration=0.5", "")), overrides)


@pytest.mark.parametrize(
    ("segments", "drift", "budget", "seed", "published"),
    [
        (1, 0, 0, 1, [1892.2766227, 1.6924880, 0.1865997]),
        (5, 0, 0.2, 3, [1242.7892225, 0.8145104, 0.2433345]),
        (20, 0.3, 0.2, 3, [1595.3125323, 0.9299256, 0.2477786]),
    ],
)
def test_a_whole_trial_of_table_1_equals_the_published_one(
    trial, segments, drift, budget, seed, published
):
    world = f"environment.segments={segments} environment.drift={drift}"
    found = trial(f"{world} teacher.budget={budget} seed={seed}")
    assert found[METRICS].tolist() == pytest.approx(published, abs=1e-6)
