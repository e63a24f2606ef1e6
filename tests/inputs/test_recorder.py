"""A stored trial runs again when, and only when, something that it read has changed."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from gymnasium.envs.toy_text import frozen_lake

import trs_cli
from tests.helpers import grid, separately
from trs_cli.inputs import code

PLUGIN = """
import importlib, json, logging, sys, tempfile
from functools import cache
from pathlib import Path
from trs_cli import Poisoned
sys.path.append("../elsewhere")
import far_away
from shared import x
from . import near

AT_IMPORT = json.loads(Path("at_import.json").read_text())

@cache
def once():
    return Path(__file__).with_name("beside.json").read_text()

class T:
    "Dims."
    def __init__(self, names=(), own: Path = Path("own.txt"), separator="/", log="named.log"):
        self.own, self.log = own, log
    def poison(self, block):
        import late
        importlib.import_module("by_" + "name")
        once(), [file.read_text() for file in Path("globbed").glob("*.txt")]
        if Path("optional.txt").exists():
            Path("optional.txt").read_text()
        for name in (self.log, "in_code.log"):
            with open(name, "a+") as log:
                print(block.episodes, file=log)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "x").write_text("x"), Path(scratch, "x").read_text()
        return Poisoned(block.rewards * (1 - 0.01 * float(self.own.read_text())))
"""
FILES = {
    "work/pkg/t.py": PLUGIN,
    "work/pkg/__init__.py": "",
    "work/pkg/near.py": "x = 1",
    "work/pkg/beside.json": "1",
    "work/shared.py": "x = 1",
    "work/late.py": "x = 1",
    "work/by_name.py": "x = 1",
    "work/other.py": "from shared import x\nfrom pkg.t import Poisoned\n"
    "class O:\n    def poison(self, block): return Poisoned(block.rewards)",
    "work/at_import.json": "1",
    "work/own.txt": "1",
    "work/listed.txt": "1",
    "work/globbed/a.txt": "1",
    "work/folder/deep/part.txt": "1",
    "work/named.log": "",
    "work/in_code.log": "",
    "home/kept.txt": "1",
    "elsewhere/far_away.py": "x = 1",
}
WORDS = ["episodes=20", "workers=1", "teacher._target_=pkg.t.T", "sweep.seed=[0,1]"]
WORDS += ["teacher.names=[listed.txt,folder,~/kept.txt]"]


@pytest.fixture(autouse=True)
def project(trs, tmp_path, monkeypatch):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.chdir("work")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    sys.path_importer_cache.pop("../elsewhere", None)


@pytest.fixture
def ran(trs):
    """How many trials a command runs."""
    return lambda *words: int(trs(f"run {' '.join(words)}").err.split("Ran ")[1].split()[0])


def edit(name):
    with Path(name).open("a") as file:
        file.write("\ny = 2" if str(name).endswith(".py") else "0")


def test_an_edit_to_anything_that_a_plug_in_reads_runs_all_its_trials_again(ran):
    assert [ran(*WORDS), ran(*WORDS)] == [2, 0]
    counts = {}
    for name in [*FILES, "work/folder/new.txt"]:
        edit(Path("..", name))
        counts[name] = ran(*WORDS)
    unnoticed = {name: count for name, count in counts.items() if count != 2}
    assert unnoticed == dict.fromkeys(["work/other.py", "work/named.log", "work/in_code.log"], 0)


@pytest.mark.slow
def test_workers_record_the_same_as_the_main_process(ran):
    assert [ran(*WORDS, "workers=2"), ran(*WORDS)] == [2, 0]
    edit("late.py")
    assert ran(*WORDS) == 2


def test_a_module_that_another_plug_in_imported_first_counts_too(ran):
    other = "episodes=20 workers=1 teacher._target_=other.O"
    assert [ran(*WORDS), ran(other)] == [2, 1]
    edit("shared.py")
    assert ran(other) == 1


def test_an_edit_to_one_plug_in_outdates_no_other(ran):
    words = ["episodes=20 workers=1", "sweep.teacher=[first,second]"]
    Path("conf/teacher").mkdir(parents=True)
    Path("conf/teacher/first.yaml").write_text("_target_: pkg.t.T")
    Path("conf/teacher/second.yaml").write_text("_target_: alone.A")
    Path("alone.py").write_text("class A:\n    def intercept(self, step): return step.reward")
    assert ran(*words) == 2
    for name in ("alone.py", "late.py", "pkg/beside.json"):
        edit(name)
        assert ran(*words) == 1, name


def test_a_file_that_one_trial_names_outdates_no_other(ran):
    words = [*WORDS, "seed=0", "sweep.teacher.own=[own.txt,listed.txt]", "teacher.names=[]"]
    assert ran(*words) == 2
    edit("own.txt")
    assert ran(*words) == 1


def test_comments_and_layout_are_no_edit(ran):
    ran(*WORDS)
    reworded = PLUGIN.replace("Dims.", "Darkens.").replace("(1 - ", "(  # why\n 1-")
    Path("pkg/t.py").write_text(reworded.replace('"own.txt"', "'own.txt'"))
    assert ran(*WORDS) == 0


def test_the_hash_of_code_is_the_same_in_every_python():
    """Python 3.11 to 3.14 all give this one."""
    Path("f.py").write_text(
        "def f(cfg, *a, b=None):\n    class C: pass\n"
        "    return f\"{cfg['rate']} {a!r:>{b}.2f}{b=}\", u'é', lambda: [x async for x in a][1:]\n"
    )
    assert code.code_hash(Path("f.py")) == "62ae8874682ec508"


TASK = """
import gymnasium
class Walk(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)
    P = {s: [[(1.0, 0, 0.0, False)], [(1.0, 1, PRIZE, False)]] for s in range(2)}
    def reset(self, seed=None, options=None):
        return 0, {}
    def step(self, action):
        return *self.P[0][action][0][1:], False, {}
"""


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_gymnasium_task_in_the_working_folder_runs_and_runs_again_when_edited(trs, workers):
    Path("corridor.py").write_text("import gymnasium\ngymnasium.register('W-v0', 'walk:Walk')")
    command = "run environment=gymnasium environment.id=corridor:W-v0 environment.horizon=4"
    for prize in (1.0, 2.0):
        Path("walk.py").write_text(TASK.replace("PRIZE", str(prize)))
        shown = trs(f"{command} episodes=9 workers={workers}")
        assert f"4 steps is {4 * prize:g}," in shown.out and "Ran 1 trial" in shown.err


def test_a_gymnasium_whose_table_differs_runs_its_trials_again(trs, ran, monkeypatch):
    lakes = "environment=gymnasium episodes=9 sweep.environment.id=[FrozenLake-v1,FrozenLake8x8-v1]"
    assert [ran(lakes), ran(lakes)] == [2, 0] and "_source_" not in trs("aggregate").out
    monkeypatch.setitem(frozen_lake.MAPS, "4x4", ["SFFF", "FFFH", "FFFH", "HFFG"])
    assert ran(lakes) == 1


def test_a_regressor_of_ones_own_runs_again_when_edited(ran):
    Path("mine.py").write_text("from sklearn.linear_model import Ridge\nclass Mine(Ridge): pass")
    words = "environment=smooth_mdp environment.states=2 environment.horizon=1 episodes=9 workers=1"
    words += " learner.function_class=regressor learner.regressor._target_=mine.Mine"
    assert [ran(words), ran(words)] == [1, 0]
    edit("mine.py")
    assert ran(words) == 1


@pytest.mark.parametrize("link", ["part.parquet", "inner"])
def test_an_edit_behind_a_symbolic_link_is_noticed(link):
    for folder in ("real/inner", "rows"):
        Path(folder).mkdir(parents=True)
    Path("rows", link).symlink_to(Path("real", link).absolute())
    file = Path("real", link if "." in link else "inner/part.parquet")
    words = ["environment=table", "environment.path=rows", "environment.label=y", "teacher=none"]
    regrets = []
    for labels in ("abbbbbbb", "abababab"):
        pd.DataFrame({"y": list(labels)}).to_parquet(file)
        regrets += trs_cli.run(*words).trials.dynamic_regret.tolist()
    assert regrets[0] != regrets[1]


def test_a_path_parameter_gets_a_path():
    teacher = grid().single([*WORDS, "seed=0", "teacher.own=~/kept.txt"]).component("teacher")
    assert teacher.own == Path.home() / "kept.txt"


@pytest.mark.parametrize("hook", ["start(self, task, rng)", "watch(self, seen)"])
def test_data_edited_during_a_sweep_and_restored_is_not_reused(trs, hook):
    meddling = f"""
    def {hook}:
        if "MEDDLE" in os.environ and not os.system("ls outputs/single/traces/*t >/dev/null 2>&1"):
            os.system("echo 5 > own.txt")
"""
    Path("pkg/t.py").write_text(f"import os{PLUGIN}{meddling}")
    words = [*WORDS, "sweep.seed=range(3)"]
    calm = trs_cli.run(*words, "output_dir=calm").trials.cost.tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEDDLE", "yes")
        assert "changed during the run" in trs(f"run {' '.join(words)}").err
    Path("own.txt").write_text("1")
    assert "Ran 2 trials, and found 1 stored" in trs(f"run {' '.join(words)}").err
    assert trs_cli.load("outputs/single").trials.cost.tolist() == calm


def test_trials_from_before_and_after_an_edit_are_never_pooled(trs, ran):
    ran(*WORDS, "seed=0")
    edit("late.py")
    ran(*WORDS, "seed=1")
    shown = trs("aggregate --format csv")
    assert shown.table.trials.tolist() == [1, 1] and "teacher._source_ differs" in shown.err
    ran(*WORDS, "seed=0")
    assert trs("aggregate --format csv").table.trials.tolist() == [2]


def test_the_record_keeps_the_users_configs_and_plug_in_and_the_hashes_of_the_data(trs):
    Path("conf/sweep").mkdir(parents=True)
    Path("conf/sweep/mine.yaml").write_text("seed: [1]  # mine")
    Path("conf/sweep/other.yaml").write_text("seed: [2]")
    trs_cli.run(*WORDS, "sweep=mine")
    record = json.loads(next(Path("outputs/mine/runs").iterdir()).read_text())
    assert record["files"] == {"conf/sweep/mine.yaml": "seed: [1]  # mine", "pkg/t.py": PLUGIN}
    assert record["data"]["folder/deep/part.txt"] == hashlib.sha256(b"1").hexdigest()


def test_numba_without_its_compiler_is_refused_with_the_way_to_debug():
    refused = separately("run episodes=5", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert refused.returncode == 1 and "breakpoint()" in refused.stderr
    assert len(refused.stderr.splitlines()) == 1
