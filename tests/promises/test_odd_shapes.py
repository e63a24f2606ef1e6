"""Plug-ins and tables of unusual shapes, which a name or a check could trip."""

import pickle
import threading
from pathlib import Path

import numpy as np
import pytest

import trs_cli
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.learners.wrappers.restart import Restart


class Teacher:
    def poison(self, block):
        return trs_cli.Poisoned(block.rewards * (1 - block.allowance), cost=block.allowance)


class Learner:
    def start(self, task, rng):
        self.task, self.updates = task, 0
        return self

    def policy(self, contexts):
        return np.full((len(contexts), self.task.actions), 1 / self.task.actions)

    def update(self, context, action, reward):
        self.updates += 1


def made(key, words):
    Path("keeper.py").write_text(
        "class Any:\n    def __init__(self, **given): self.given = given\n"
    )
    plan = Grid(Composer()).plan(words.split())
    return plan.recipes[0], plan.recipes[0].component(key)


def test_a_number_with_a_methods_name_changes_nothing():
    odd = type("Odd", (Teacher,), {"intercept": 0.3})
    first, second = (trs_cli.simulate("episodes=20", teacher=own()) for own in (odd, Teacher))
    assert first.equals(second)


@pytest.mark.parametrize("name", ["caveat", "diagnostics"])
def test_a_member_of_another_type_is_named(name):
    with pytest.raises(trs_cli.Refusal, match=f"Odd.{name} should be .*, or be renamed"):
        trs_cli.simulate("episodes=20", learner=type("Odd", (Learner,), {name: True})())


def test_a_learner_that_keeps_its_task_can_be_pickled():
    trs_cli.simulate("episodes=20", learner=(learner := Learner()))
    copy = pickle.loads(pickle.dumps(learner))
    assert (copy.updates, copy.task) == (20, learner.task)


def test_a_teacher_with_any_keywords_keeps_total_and_accounting(trs):
    words = "teacher._target_=keeper.Any teacher.total=5 teacher.accounting=mine"
    recipe, teacher = made("teacher", words)
    assert teacher.given == {"total": 5, "accounting": "mine"}
    assert (recipe.terms.total, recipe.terms.budget) == (None, 0.1)
    assert made("teacher", "teacher._target_=keeper.Any")[1].given == {}


def test_a_base_that_cannot_be_copied_is_refused_with_the_cure():
    (base := Learner()).lock = threading.Lock()
    with pytest.raises(trs_cli.Refusal, match=r"Learner cannot be copied .* in start\(\)"):
        trs_cli.simulate("episodes=5", learner=Restart(base=base, period=2))


def test_one_setting_is_shown(trs):
    assert trs("run episodes=7 --cfg job -p episodes").out == "7\n"


@pytest.mark.parametrize(
    "words", ["missing=fill", "columns=[x]", "columns=[x] environment.missing=drop"]
)
def test_short_rows_are_read_unless_they_have_slipped(trs, words):
    def trace(row):
        Path(name := f"{len(row)}.csv").write_text(f"x,arm,y\n1,a,5\n{row}\n3,a,7\n4,b,1\n")
        table = f"environment=table environment.label=arm environment.path={name}"
        return trs_cli.simulate(*f"{table} environment.{words}".split())

    assert len(trace("2,b")) == 4
    assert trace("2,b").equals(trace("2,b,"))
    if "drop" in words:
        assert len(trace("2,south")) == 3
    else:
        with pytest.raises(trs_cli.Refusal, match="line 3 has fewer cells"):
            trace("2,south")


def test_the_frontier_shows_totals_in_one_column(trs):
    trs("run episodes=20 sweep.teacher=[none,push] sweep.teacher.total=[1,2] workers=1")
    shown = trs("frontier --mismatch 2").out
    assert "teacher.total" in shown and "teacher.budget" not in shown
