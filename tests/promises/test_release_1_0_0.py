"""What was written against release 1.0.0 still runs, and gives what it gave then.

That release wrote `release_1_0_0/metrics.csv`. Nothing in its folder is ever edited: a result that
was wrong gets a row in `corrected.csv`. Only what users were promised is called here.
"""

import csv
import shutil
from pathlib import Path

import pytest

import trs_cli

HERE = Path(__file__).parent
METRICS = ["dynamic_regret", "mismatch", "stability", "mismatch_sup", "stability_sup", "cost"]


def stored(path):
    with path.open(encoding="utf-8") as file:
        return {row["overrides"]: row for row in csv.DictReader(file)}


RELEASED, CORRECTED = stored(HERE / "release_1_0_0/metrics.csv"), stored(HERE / "corrected.csv")


@pytest.fixture
def trial(trs):
    shutil.copytree(HERE / "release_1_0_0", ".", dirs_exist_ok=True)

    def run(overrides):
        trs(f"run {overrides} workers=1")
        (_, found), *_ = trs_cli.load("outputs/single").trials.iterrows()
        return found

    return run


@pytest.mark.parametrize("overrides", RELEASED)
def test_a_short_trial_keeps_its_name_and_its_metrics(trial, overrides):
    found, expected = trial(overrides), (RELEASED | CORRECTED)[overrides]
    assert found.trial == RELEASED[overrides]["trial"]
    assert found[METRICS].tolist() == pytest.approx([float(expected[m]) for m in METRICS], abs=1e-7)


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
    assert found[METRICS[:3]].tolist() == pytest.approx(published, abs=1e-6)
