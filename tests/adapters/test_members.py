"""A plug-in's other members: their names, and whether they can be copied."""

import pickle
import threading

import numpy as np
import pytest

import trs_cli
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


def test_a_base_that_cannot_be_copied_is_refused_with_the_cure():
    (base := Learner()).lock = threading.Lock()
    with pytest.raises(trs_cli.Refusal, match=r"Learner cannot be copied .* in start\(\)"):
        trs_cli.simulate("episodes=5", learner=Restart(base=base, period=2))
