"""A folder that an earlier release wrote goes on: what is right stays, and the rest runs again.

Release 1.2.0 wrote `stored_by_1_2_0/` with `trs run episodes=12 OVERRIDES` for each case below,
beside this folder's data files. Release 1.1.0 wrote `stored_by_1_1_0/` in the same way.
"""

import shutil
from pathlib import Path

import pytest

from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.store.trace import read_trace

HERE = Path(__file__).parent
STILL_RIGHT = [
    "teacher=mixture",
    "teacher=none",
    "environment=multi_armed",
    "environment=random_mdp teacher=margin",
    "teacher=push environment=mdp_file environment.path=world.npz",
]
CORRECTED = [
    "environment=table environment.path=table.csv environment.label=kind environment.probes=5",
    "learner=lazy learner.base=discounted_linucb",
]
TUTOR = """
from trs_cli import Poisoned

class Tutor:
    def poison(self, block):
        return Poisoned(block.rewards, cost=0.0)
"""


def stored_by(release):
    for name in ["table.csv", "world.npz"]:
        shutil.copy(HERE / name, ".")
    Path("tutor.py").write_text(TUTOR)
    shutil.copytree(HERE / f"stored_by_{release}", "outputs/single/traces")


@pytest.fixture
def old(trs):
    stored_by("1_2_0")


@pytest.fixture
def older(trs):
    stored_by("1_1_0")


def is_reused(overrides, grid):
    recipe = grid.single(["episodes=12", *overrides.split()])
    return recipe.is_up_to_date(read_trace(Path(f"outputs/single/traces/{recipe.id}.parquet")))


def test_exactly_the_corrected_trials_run_again(old):
    grid = Grid(Composer())
    assert [case for case in STILL_RIGHT + CORRECTED if not is_reused(case, grid)] == CORRECTED


def test_a_plug_ins_trial_ends_as_one_trial_with_the_same_results(trs, old):
    reading = "aggregate --where teacher=Tutor --format csv"
    before = trs(reading).table
    trs("run episodes=12 teacher._target_=tutor.Tutor")
    assert "Ran 0 trials" in trs("run episodes=12 teacher._target_=tutor.Tutor").err
    assert trs(reading).table.equals(before) and before.trials.tolist() == [1]


def test_a_corrected_trial_runs_again_once_and_is_named_until_then(trs, older):
    reading = "aggregate --where environment=multi_armed --where environment.clip=true"
    assert "before a correction (those of release 1.2.0)" in trs(reading).out
    assert "Ran 1 trial." in trs("run episodes=12 environment=multi_armed").err
    assert "Ran 0 trials" in trs("run episodes=12 environment=multi_armed").err
    assert "correction" not in trs(reading).out


def test_old_and_new_trials_pair_and_pool(trs, old):
    kept = {Grid(Composer()).single(["episodes=12", case]).id for case in STILL_RIGHT[:2]}
    for file in Path("outputs/single/traces").iterdir():
        if file.stem not in kept:
            file.unlink()
    trs("run episodes=12 teacher=push")
    trs("run episodes=12 seed=1")
    rows = trs("aggregate --format csv").table.set_index("teacher").trials.to_dict()
    assert rows == {"none": 1, "mixture": 2, "push": 1}
    compared = trs("compare --baseline teacher=none --where seed=0 --format csv")
    assert set(compared.table.teacher) == {"mixture", "push"}
    assert "_source_" not in compared.out + compared.err


def test_a_corrected_trial_is_never_pooled_with_its_old_siblings(trs, older):
    trs("run episodes=12 environment=multi_armed seed=1")
    shown = trs("aggregate --where environment.clip=true --format csv")
    assert shown.table.trials.tolist() == [1, 1] and "Run the older command again" in shown.err


def test_of_one_trial_in_two_folders_a_corrected_one_is_not_taken_for_the_other(trs, older):
    trs("run episodes=12 environment=multi_armed output_dir=new")
    assert "are the same trial" in trs("aggregate outputs/single new", status=1).err
