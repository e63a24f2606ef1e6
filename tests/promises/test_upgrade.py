"""A folder that release 1.0.0 wrote goes on: what is right stays, and what was wrong runs again.

That release wrote `stored_by_1_0_0/` with `trs run episodes=12 OVERRIDES` for each case below,
beside the files of `release_1_0_0/` and UNDECLARED.
"""

import csv
import shutil
from pathlib import Path

import pytest

from tests.helpers import grid
from trs_cli.config import part, released
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.store.trace import read_trace
from trs_cli.teachers.mixture import MixtureTeacher

HERE = Path(__file__).parent
UNDECLARED = """
from trs_cli import Poisoned

class Silent:
    def poison(self, block):
        return Poisoned(block.rewards * 0.99)

class Watchful(Silent):
    per_pull = True
    def watch(self, seen):
        pass
"""
MDP = "environment=random_mdp"
STILL_RIGHT = [
    "teacher=mixture",
    "teacher=none",
    "teacher._target_=lift.Lift",
    "environment=mdp_file environment.path=world.npz",
    "environment=my_linear_bandit learner=my_bandit_over_bandit",
    f"{MDP} teacher=canonical",
    f"{MDP} teacher._target_=undeclared.Silent",
    f"{MDP} teacher=margin teacher.budget=0",
    f"{MDP} teacher=none learner=sw_opea",
    f"{MDP} learner=f_lsvi learner.radius=theory",
]
CORRECTED = [
    "teacher=canonical",
    "teacher._target_=undeclared.Silent",
    "teacher._target_=undeclared.Watchful",
    "environment=table environment.path=table.csv environment.label=kind",
    f"{MDP} teacher=my_margin",
    f"{MDP} teacher=push learner=golf",
    f"{MDP} teacher=none learner.function_class=finite environment.gradual=true",
    f"{MDP} teacher=none learner.epoch=theory",
    f"{MDP} teacher=none learner=sw_opea_relaxed learner.radius=theory",
]


@pytest.fixture
def old(trs):
    shutil.copytree(HERE / "release_1_0_0", ".", dirs_exist_ok=True)
    shutil.copytree(HERE / "stored_by_1_0_0", "outputs/single/traces")
    Path("undeclared.py").write_text(UNDECLARED)


def is_reused(overrides, grid):
    recipe = grid.single(["episodes=12", *overrides.split()])
    return recipe.is_answered_by(read_trace(Path(f"outputs/single/traces/{recipe.id}.parquet")))


def test_exactly_the_corrected_trials_run_again(old):
    own = Grid(Composer())
    assert [case for case in STILL_RIGHT + CORRECTED if not is_reused(case, own)] == CORRECTED


@pytest.mark.parametrize(("owner", "name"), [(MixtureTeacher, "revision"), (part, "REVISION")])
def test_a_raised_revision_outdates_old_and_new_trials(trs, old, monkeypatch, owner, name):
    command = "run episodes=12 sweep.seed=[0,1]"
    assert "Ran 1 trial, and found 1 stored" in trs(command).err
    monkeypatch.setattr(owner, name, 100, raising=False)
    assert "Ran 2 trials." in trs(command).err


def test_old_and_new_trials_pair_and_pool(trs, old):
    kept = {grid().single(["episodes=12", case]).id for case in STILL_RIGHT[:3]}
    for file in Path("outputs/single/traces").iterdir():
        if file.stem not in kept:
            file.unlink()
    trs("run episodes=12 teacher=push")
    trs("run episodes=12 teacher._target_=lift.Lift seed=1 workers=1")
    rows = trs("aggregate --format csv").table.set_index("teacher").trials.to_dict()
    assert rows == {"none": 1, "mixture": 1, "push": 1, "Lift": 2}
    compared = trs("compare --baseline teacher=none --where seed=0 --format csv")
    assert set(compared.table.teacher) == {"mixture", "push", "Lift"}
    assert "_source_" not in compared.out + compared.err


def test_a_corrected_trial_is_never_pooled_with_its_old_siblings(trs, old):
    trs("run episodes=12 teacher=canonical seed=1")
    shown = trs(
        "aggregate --where teacher=canonical --where environment=linear_bandit --format csv"
    )
    assert shown.table.trials.tolist() == [1, 1] and "Run the older command again" in shown.err


def test_every_result_that_has_moved_is_known_to_be_outdated(old):
    with (HERE / "corrected.csv").open(encoding="utf-8") as file:
        moved = [row["overrides"] for row in csv.DictReader(file)]
    own = Grid(Composer())

    def outdated(case):
        recipe = own.single(case.split())
        revised = any(any(each.revision) for each in recipe.parts.values())
        return revised or bool(released.corrected(recipe.parts, recipe.settings))

    assert not outdated("teacher=push")
    assert [case for case in moved if not outdated(case)] == []


@pytest.mark.parametrize("folders", ["outputs/single new", "new outputs/single"])
def test_of_one_trial_in_two_formats_the_fuller_is_read(trs, old, folders):
    trs("run episodes=12 teacher=mixture output_dir=new")
    trials = trs(f"aggregate {folders} --trials --format csv").table
    assert trials.average_reward.notna().sum() == 1
