"""A folder that release 1.1.0 wrote goes on: what is right stays, and what was wrong runs again.

That release wrote `stored_by_1_1_0/` with `trs run episodes=12 OVERRIDES` for each case below,
beside this folder's data files.
"""

import shutil
from pathlib import Path

import pytest

from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.store.trace import read_trace

HERE = Path(__file__).parent
MDP, FILE = "environment=random_mdp", "teacher=push environment=mdp_file environment.path"
LAKE = "environment=gymnasium environment.horizon=3"
STILL_RIGHT = [
    "teacher=mixture",
    "teacher=none",
    "environment.features=interaction environment.target_segments=3",
    "environment=multi_armed environment.clip=false",
    "learner=steady_linucb learner.explore=0",
    f"{FILE}=world.npz",
    f"{MDP} teacher=push teacher.name=renamed",
    f"{MDP} teacher=margin teacher.budget=1",
    f"{MDP} teacher=none learner=sw_opea",
]
CORRECTED = [
    "environment.target_segments=3",
    "environment=multi_armed",
    "environment=table environment.path=table.csv environment.label=kind environment.probes=5",
    "learner=lazy learner.base=discounted_linucb",
    f"{FILE}=partial.npz",
    f"{FILE}=rare.npz learner=ucbvi",
    f"{LAKE} teacher=none",
    f"{MDP} teacher=mixture",
    f"{MDP} teacher=margin",
    f"{MDP} teacher=push learner=golf",
    f"{MDP} teacher=push environment.target=[0,1,-1,0,0]",
]


@pytest.fixture
def old(trs):
    for file in [HERE / "table.csv", *HERE.glob("*.npz")]:
        shutil.copy(file, ".")
    shutil.copytree(HERE / "stored_by_1_1_0", "outputs/single/traces")


def is_reused(overrides, grid):
    recipe = grid.single(["episodes=12", *overrides.split()])
    return recipe.is_answered_by(read_trace(Path(f"outputs/single/traces/{recipe.id}.parquet")))


def test_exactly_the_corrected_trials_run_again(old):
    own = Grid(Composer())
    assert [case for case in STILL_RIGHT + CORRECTED if not is_reused(case, own)] == CORRECTED


def test_a_corrected_trial_runs_again_once_and_is_named_until_then(trs, old):
    reading = "aggregate --where environment=multi_armed --where environment.clip=true"
    assert "before a correction (the means of clipped arms)" in trs(reading).out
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


def test_a_corrected_trial_is_never_pooled_with_its_old_siblings(trs, old):
    trs("run episodes=12 environment=multi_armed seed=1")
    shown = trs("aggregate --where environment.clip=true --format csv")
    assert shown.table.trials.tolist() == [1, 1] and "Run the older command again" in shown.err


def test_of_one_trial_in_two_folders_a_corrected_one_is_not_taken_for_the_other(trs, old):
    trs("run episodes=12 environment=multi_armed output_dir=new")
    assert "are the same trial" in trs("aggregate outputs/single new", status=1).err
