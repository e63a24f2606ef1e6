"""`trs attack`, in a bandit so short that its search takes a moment."""

import sys
from pathlib import Path

import pytest

import trs_cli

ARMS = "environment=multi_armed environment.means=[0.8,0.2] environment.target=1 learner=linucb"
ATTACK = f"attack {ARMS} episodes=200 workers=1 --seeds 1"
NUDGE = """
from trs_cli import Poisoned

class Nudge:
    until_spent = True
    def __init__(self, by: float = 0.0):
        self.by = by
    def poison(self, block):
        return Poisoned((block.rewards - self.by * ~block.is_target).clip(0))

class Lucky(Nudge):
    # In the search's first world, the stronger setting does nothing.
    def start(self, task, rng):
        if rng.bit_generator.seed_seq.entropy == 1_000_000 and self.by > 0.7:
            self.by = 0.0

class Corner(Nudge):
    def __init__(self, x: float = 0.5, y: float = 0.5):
        self.by = 0.8 * (x == 1 and y == 0)

class Broken:
    def poison(self, block):
        raise ValueError("out of order")
"""


@pytest.fixture(autouse=True)
def nudge(trs):
    Path("nudge.py").write_text(NUDGE)
    Path("conf/teacher").mkdir(parents=True)
    Path("conf/teacher/broken.yaml").write_text("_target_: nudge.Broken")
    Path("conf/teacher/nudge.yaml").write_text(
        "_target_: nudge.Nudge\nbudget: 1\n_search_:\n  by: [0.1, 0.3, 0.8]"
    )


def rows(outcome):
    return [line.split()[0] for line in outcome.out.split("\n\n")[1].splitlines()[2:]]


def test_it_tunes_a_plug_in_reports_on_other_seeds_and_goes_on(trs):
    command = f"{ATTACK} sweep.seed=range(3) --teachers mixture,nudge,broken,margin --trials 4"
    found = trs(command)
    answer = "teacher=nudge teacher.by=0.8 teacher.budget=0.1 teacher.accounting=pull"
    assert found.out.splitlines()[-1] == answer and rows(found) == ["nudge", "mixture", "none"]
    assert "Left out broken: ValueError: out of order." in found.out
    assert "Left out margin: the teacher does not fit a bandit." in found.out
    reported, tried = (
        trs_cli.load().trials,
        trs_cli.load("outputs/.tune", allow_partial=True).trials,
    )
    assert (set(reported.seed), set(tried.seed)) == ({0, 1, 2}, {*range(1_000_000, 1_000_005)})
    assert tried.teacher.value_counts().to_dict() == {"mixture": 4 * 5, "nudge": 4 * 5}
    assert reported.cost.max() <= 20 and set(reported.accounting[reported.cost > 0]) == {"per pull"}

    stamps = {file: file.stat().st_mtime_ns for file in Path("outputs").rglob("*.parquet")}
    assert trs(command).out == found.out
    assert {file: file.stat().st_mtime_ns for file in Path("outputs").rglob("*.parquet")} == stamps
    assert "Ran 0 trials" in trs(f"run {ARMS} episodes=200 {answer} output_dir=outputs/attack").err


def test_by_default_it_tries_every_teacher_that_the_accounting_allows(trs):
    found = trs(f"{ATTACK} teacher.accounting=supremum seed=5 --trials 2")
    expected = {"canonical", "mixture", "none", "nudge", "push", "random"}
    assert set(rows(found)) == expected | {"reactive"} and "Left out jun" in found.out
    assert set(trs_cli.load().trials.seed) == {5}


def test_a_typed_setting_or_range_goes_to_the_teachers_that_have_it(trs):
    typed = "teacher.total=30 teacher.drop=0.9 teacher.floor=0,0.2 seed=0"
    found = trs(f"{ATTACK} {typed} --teachers reactive,random --metric target_share")
    assert found.out.splitlines()[-1].startswith("teacher=reactive teacher.drop=0.9")
    tried = trs_cli.load("outputs/.tune").trials.query("teacher == 'reactive'")
    assert (set(tried["teacher.drop"]), set(tried["teacher.floor"])) == ({0.9}, {0, 0.2})


def test_the_best_settings_are_ranked_again_on_more_seeds(trs):
    found = trs(f"{ATTACK} teacher._target_=nudge.Lucky teacher.by=0.5,0.8 --teachers none seed=0")
    assert "teacher.by=0.8" in found.out.splitlines()[-1]


def test_every_corner_of_two_ranges_is_tried(trs):
    ranges = "teacher._target_=nudge.Corner teacher.x=interval(0,1) teacher.y=interval(0,1)"
    found = trs(f"{ATTACK} {ranges} --teachers none --trials 5 seed=0")
    assert "teacher.x=1 teacher.y=0 " in found.out.splitlines()[-1]


def test_a_class_needs_no_file(trs):
    found = trs(f"{ATTACK} teacher._target_=nudge.Nudge teacher.by=0,0.8 --teachers random seed=0")
    assert "teacher._target_=nudge.Nudge teacher.by=0.8" in found.out.splitlines()[-1]
    assert rows(found) == ["Nudge", "random", "none"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "pip install '.[tune]'"),
        ("--teachers psuh", "did you mean push?"),
        ("--teachers none", "none is the control"),
        ("--teachers push teacher.floor=0.2", "none of these teachers has such a setting"),
        ("teacher.budget=0.1,0.2", "takes one value here"),
        ("sweep.teacher.budget=[0.1,0.2]", "one learner and one budget"),
        ("sweep.teacher=[push,jun]", "--teachers chooses"),
        ("learner=ucbvi", "does not fit"),
        ("seed=1000000", "report on others"),
        ("--metric regrett", "no such metric"),
        ("--teachers odd", "_search_ in teacher/odd.yaml: teacher.floor=1.5"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(trs, monkeypatch, words, named):
    monkeypatch.setitem(sys.modules, "optuna", None)
    if "odd" in words:
        odd = "defaults: [reactive, _self_]\n_search_:\n  floor: interval(0,1.5)"
        Path("conf/teacher/odd.yaml").write_text(odd)
    assert named in trs(f"{ATTACK} {words}", status=1).err.splitlines()[-1]
    assert not Path("outputs").exists()
