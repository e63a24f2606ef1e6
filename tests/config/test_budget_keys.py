"""`teacher.total` and its kin, and settings that a class has gained."""

import math
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.helpers import grid
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.teachers import push


def single(words):
    return grid().single(words.split())


@pytest.mark.parametrize(
    ("words", "budget"),
    [
        ("teacher.total=20", 0.05),
        ("teacher.total=2 teacher.total_exponent=0.5", 0.1),
        ("teacher.total=20 teacher.budget=0.9", 0.05),
        ("teacher.total=inf", math.inf),
        ("teacher.total='inf'", math.inf),
    ],
)
def test_a_total_sets_the_budget_of_an_episode(words, budget):
    recipe = single(f"episodes=400 {words}")
    assert recipe.settings["teacher.budget"] == recipe.terms.budget == pytest.approx(budget)
    assert recipe.settings["teacher.total"] == recipe.terms.total


def test_no_teacher_is_one_trial_whatever_the_terms():
    terms = "teacher.total=5 teacher.total_exponent=0.5 teacher.accounting=pull"
    assert single(f"teacher=none {terms}").id == single("teacher=none").id
    assert single("teacher.accounting=pull").id != single("seed=0").id


def test_a_typed_budget_beats_a_total_in_a_file(trs):
    Path("conf/sweep").mkdir(parents=True)
    Path("conf/sweep/mine.yaml").write_text("teacher.total: [10, inf]")
    own = Grid(Composer())
    assert [r.terms.total for r in own.plan(["sweep=mine"]).recipes] == [10, math.inf]
    assert own.single(["sweep=mine", "teacher.budget=0.2"]).id == single("teacher.budget=0.2").id


def test_a_plug_in_cannot_take_a_name_of_the_budget(trs):
    Path("hoard.py").write_text("class Hoard:\n    def __init__(self, total: int = 7): pass")
    assert "rename the parameter" in trs("run teacher._target_=hoard.Hoard", status=1).err


def test_a_gained_setting_moves_no_id_and_older_trials_get_its_default(trs, monkeypatch):
    @dataclass
    class Gained(push.PushTeacher):
        gain: bool | int = True

    Gained.__name__, Gained.__module__ = "PushTeacher", push.__name__
    monkeypatch.setattr(push, "Gained", Gained, raising=False)
    command = "run episodes=20 teacher=push"
    trs(command)
    Path("conf/teacher").mkdir(parents=True)
    Path("conf/teacher/push.yaml").write_text(f"_target_: {push.__name__}.Gained\ngain: true")
    assert "Ran 2 trials, and found 1 stored" in trs(f"{command} sweep.teacher.gain=[true,1,2]").err
    gains = trs("aggregate --trials --format csv").table["teacher.gain"]
    assert sorted(gains) == ["1", "2", "true"]


def test_a_teacher_with_any_keywords_is_given_no_name_of_the_budget(trs):
    Path("keeper.py").write_text("class Any:\n    def __init__(self, **given): self.given = given")
    recipe = Grid(Composer()).single(["teacher._target_=keeper.Any", "teacher.total=5"])
    assert recipe.component("teacher").given == {} and recipe.terms.total == 5
