"""However a plug-in gets a number, its stored trials run again when that number changes."""

import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest

import trs_cli
from tests.helpers import made_up
from trs_cli.execution import replay
from trs_cli.search import racing

PLUGIN = """
import importlib.util, os, pkgutil, random, sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
import joblib, numpy, pandas
from trs_cli import Poisoned

def by_location():
    spec = importlib.util.spec_from_file_location("far", "far/number.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.N

def in_a_thread():
    with ThreadPoolExecutor() as pool:
        return int(pool.submit(Path("number.txt").read_text).result())

def from_sqlite():
    with closing(sqlite3.connect("file:number.db?mode=ro", uri=True)) as database:
        return database.execute("pragma user_version").fetchone()[0]

AT_IMPORT = int(os.environ["NUMBER"])

class Reader:
    def __init__(self, scale: float = 1.0):
        self.scale = scale
    def poison(self, block):
        print(end=".", file=(tally := open("tally", "a"))), tally.close()
        return Poisoned(block.rewards, cost=self.scale * (READ) / 100)
"""
WAYS = [
    "pandas.read_parquet('number.parquet').n[0]",
    "in_a_thread()",
    "by_location()",
    "int(pkgutil.get_data('reader', 'number.txt'))",
    "joblib.load('number.joblib').n",
    "from_sqlite()",
    "os.path.getsize('sized')",
    "1 + Path('flag').exists()",
    "len(os.listdir('far'))",
    "int(os.environ['NUMBER'])",
    "AT_IMPORT",
]
READER = "teacher._target_=reader.Reader environment=multi_armed episodes=1 workers=1"


@pytest.fixture
def set_number(trs, monkeypatch):
    def to(n):
        Path("far").mkdir(exist_ok=True)
        Path("far/number.py").write_text(f"N = {n}")
        pd.DataFrame({"n": [n]}).to_parquet("number.parquet")
        Path("number.txt").write_text(str(n))
        Path("sized").write_text("x" * n)
        joblib.dump(SimpleNamespace(n=n), "number.joblib")
        with closing(sqlite3.connect("number.db")) as database:
            database.execute(f"pragma user_version = {n}")
        for name in ("flag", "far/more") if n > 1 else ():
            Path(name).touch()
        monkeypatch.setenv("NUMBER", str(n))

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    to(1)
    return to


def reading(way):
    Path("reader.py").write_text(PLUGIN.replace("READ", way))


def costs(words):
    return trs_cli.run(*f"{READER} {words}".split()).trials.cost.round(9).tolist()


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_reading_gives_new_results(trs, set_number, way):
    reading(way)
    assert costs("sweep.seed=[0,1]") == [0.01] * 2
    Path("unrelated.py").write_text("x = 1")
    assert "Ran 0 trials" in trs(f"run {READER} sweep.seed=[0,1]").err
    set_number(2)
    assert costs("sweep.seed=[0,1]") == [0.02] * 2


@pytest.mark.slow
def test_workers_play_them_again_too(set_number):
    reading(WAYS[0])
    assert costs("workers=2") == [0.01]
    set_number(2)
    assert costs("workers=2") == [0.02]


def test_a_twentieth_is_played_again_spread_over_the_settings(trs, set_number):
    reading("int(os.environ['NUMBER']) if self.scale == 2 else 1")
    command = f"run {READER} sweep.seed=range(20) sweep.teacher.scale=[1,2]"
    trs(command)
    Path("tally").unlink()
    assert "Ran 0 trials" in trs(command).err and Path("tally").read_text() == ".."
    set_number(2)
    said = trs(command).err
    assert "teacher=Reader no longer gives what is stored" in said and "Ran 40 trials" in said


def test_all_of_a_changed_parts_trials_go_and_no_others(trs, set_number):
    reading("int(os.environ['NUMBER'])")
    trs("run episodes=5")
    costs("sweep.seed=range(4)")
    set_number(2)
    assert costs("seed=3") == [0.02] and costs("sweep.seed=range(4)") == [0.02] * 4
    assert "Ran 0 trials" in trs("run episodes=5").err


def test_an_old_trial_is_found_among_newer_ones(set_number):
    reading("int(os.environ['NUMBER'])")
    costs("seed=2")
    set_number(2)
    costs("sweep.seed=[0,1,3]")
    assert costs("sweep.seed=range(4)") == [0.02] * 4


def test_a_trial_that_now_fails_loses_nothing(trs, set_number, monkeypatch):
    reading("int(os.environ['OTHER'])")
    monkeypatch.setenv("OTHER", "1")
    costs("")
    monkeypatch.delenv("OTHER")
    assert "KeyError: 'OTHER'" in trs(f"run {READER}", status=1).err
    assert len(trs_cli.load().trials) == 1


@pytest.mark.parametrize(
    "command", ["tune --metric cost", "attack --teachers none seed=0 teacher.accounting=supremum"]
)
def test_a_search_plays_them_again_too(trs, set_number, monkeypatch, command):
    monkeypatch.setattr(racing, "FINAL_SEEDS", 2)
    reading("int(os.environ['NUMBER'])")
    command += f" {READER} teacher.scale=1,2 --seeds 2"
    trs(command)
    assert "Ran 0 trials in the search" in trs(command).err
    set_number(2)
    trs(command)
    for folder in Path("outputs").iterdir():
        trials = trs_cli.load(folder).trials.dropna(subset="teacher.scale")
        assert (trials.cost / trials["teacher.scale"]).tolist() == pytest.approx(
            [0.02] * len(trials)
        )


@pytest.mark.parametrize("draw", ["random.random()", "numpy.random.rand()"])
def test_the_global_generators_follow_the_seed_and_the_callers_go_on(set_number, draw):
    reading(draw)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, second = costs("sweep.seed=[0,1]")
    assert first != second and costs("seed=1 output_dir=other") == [second]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_no_undocumented_name_is_looked_up_on_a_users_class(trs):
    """Such as `named_modules`, which every module of PyTorch has."""
    names = "named_modules outside_modules content mdp_sizes check_mdp_sizes default_episodes"
    traps = "".join(f"    def {name}(self): raise OSError\n" for name in names.split())
    Path("net.py").write_text(
        f"class Net:\n{traps}    def plan(self, episode, policy): policy.actions[:] = 0"
    )
    trs("run environment=random_mdp episodes=5 learner._target_=net.Net workers=1")


def test_nothing_is_patched_while_a_trial_runs(set_number):
    reading("1 + (type(os.stat) is not type(len)) + (type(__import__) is not type(len))")
    assert costs("") == [0.01]


def test_a_metric_that_is_no_longer_defined_is_a_difference():
    then, now = (made_up({}, detection_delay=delay) for delay in (3.0, np.nan))
    assert replay._agree(now, now) and not (replay._agree(now, then) or replay._agree(then, now))
