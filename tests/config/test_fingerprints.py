"""A stored trial runs again when, and only when, something that it read has changed."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest

import trs_cli
from tests.helpers import grid
from trs_cli.config import components
from trs_cli.execution import shipment
from trs_cli.store.trace import read_trace

PLUGIN = '''
import sys
from pathlib import Path
from trs_cli import Poisoned
sys.path.append("../elsewhere")
import far_away
from . import near

class T:
    """Dims."""
    def __init__(self, names=(), own: Path = Path("own.txt"), separator="/"):
        self.own = own
    def poison(self, block):
        import late
        return Poisoned(block.rewards * (1 - 0.01 * float(self.own.read_text())))
'''
FILES = {
    "work/pkg/t.py": PLUGIN,
    "work/pkg/__init__.py": "",
    "work/pkg/near.py": "x = 1",
    "work/late.py": "x = 1",
    "work/unused.py": "x = 1",
    "work/own.txt": "1",
    "work/listed.txt": "1",
    "work/folder/deep/part.txt": "1",
    "home/kept.txt": "1",
    "elsewhere/far_away.py": "x = 1",
}
WORDS = ["episodes=20", "workers=1", "teacher._target_=pkg.t.T"]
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


def source():
    return grid().single(WORDS).sources["teacher"]


def test_an_edit_to_anything_that_a_plug_in_reads_is_noticed():
    unnoticed = []
    for name, text in FILES.items():
        before = source()
        Path("..", name).write_text(text + "\ny = 2")
        unnoticed += [name] * (source() == before)
    assert unnoticed == ["work/unused.py"]


def test_comments_and_layout_are_no_edit():
    before = source()
    reworded = PLUGIN.replace("Dims.", "Darkens.").replace("(1 - ", "(  # why\n 1-")
    Path("pkg/t.py").write_text(reworded.replace('"own.txt"', "'own.txt'"))
    assert source() == before


def test_a_path_parameter_gets_a_path():
    teacher = grid().single([*WORDS, "teacher.own=~/kept.txt"]).component("teacher")
    assert teacher.own == Path.home() / "kept.txt"


def test_a_built_in_class_is_known_by_any_of_its_paths_and_told_from_others():
    def of(role, target):
        return (
            grid()
            .single(
                [f"{role}=mixture"] * (role == "teacher")
                + ["environment=linear_bandit", f"{role}._target_=trs_cli.{target}"]
            )
            .sources[role]
        )

    old, new = (f"{room}.linear_bandit.LinearBandit" for room in ("environments", "worlds"))
    assert of("environment", old) == of("environment", new)
    assert of("teacher", "teachers.push.PushTeacher") != grid().single([]).sources["teacher"]


@pytest.mark.parametrize("hook", ["start(self, task, rng)", "watch(self, seen)"])
def test_data_edited_during_a_sweep_and_restored_is_not_reused(trs, hook):
    meddling = f"""
    def {hook}:
        if Path("meddle").exists() and list(Path().glob("outputs/single/traces/*.parquet")):
            self.own.write_text("5")
"""
    Path("pkg/t.py").write_text(PLUGIN + meddling)
    words = [*WORDS, "sweep.seed=range(3)"]
    calm = trs_cli.run(*words, "output_dir=calm").trials.cost.tolist()
    Path("meddle").touch()
    assert "changed during the run" in trs(f"run {' '.join(words)}").err
    Path("meddle").unlink()
    Path("own.txt").write_text("1")
    assert "Ran 2 trials, and found 1 stored" in trs(f"run {' '.join(words)}").err
    assert trs_cli.load("outputs/single").trials.cost.tolist() == calm


def test_a_worker_that_imports_an_edited_plug_in_says_so_in_its_trace(trs):
    recipe = grid().single(WORDS)
    Path("pkg/t.py").write_text(PLUGIN.replace("0.01", "0.02"))
    components.refresh()  # as in a new process
    with Path("trace").open("wb") as file:
        recipe.run(file)
    assert not recipe.is_answered_by(trace := read_trace(Path("trace")))
    assert grid().single(WORDS).is_answered_by(trace)


def test_the_record_keeps_the_users_files_and_the_hashes_of_the_data(trs):
    Path("conf/sweep").mkdir(parents=True)
    Path("conf/sweep/mine.yaml").write_text("seed: [1]  # mine")
    Path("conf/sweep/other.yaml").write_text("seed: [2]")
    trs_cli.run(*WORDS, "sweep=mine")
    record = json.loads(next(Path("outputs/mine/runs").iterdir()).read_text())
    inside = {name for name in record["files"] if "elsewhere" not in name}
    assert inside == {
        "conf/sweep/mine.yaml",
        "pkg/t.py",
        "pkg/__init__.py",
        "pkg/near.py",
        "late.py",
    }
    assert record["files"]["pkg/t.py"] == PLUGIN
    assert record["data"]["folder/deep/part.txt"] == hashlib.sha256(b"1").hexdigest()


def test_all_that_a_plug_in_reads_is_shipped_to_a_worker(tmp_path, monkeypatch):
    recipe = grid().single(WORDS)
    _, files = shipment.Shipment.contents([recipe])
    for name, content in files.items():
        (tmp_path / "worker" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "worker" / name).write_bytes(content)
    monkeypatch.chdir(tmp_path / "worker")
    for folder in ("work", "home", "elsewhere"):
        shutil.rmtree(tmp_path / folder)
    components.refresh()  # as in a new process
    trace = shipment._run(recipe)
    assert isinstance(trace, bytes), trace
    Path("trace").write_bytes(trace)
    assert recipe.is_answered_by(read_trace(Path("trace")))
