"""`teacher.cap`, the largest change to any one reward."""

import numpy as np
import pytest

from tests.helpers import assert_close, measured, run

BANDIT = "environment=multi_armed environment.bernoulli=true episodes=300"
MDP = "environment=random_mdp environment.segments=1 episodes=300"
LOCK = "environment=combination_lock environment.segments=1 episodes=300"
ANYWHERE = ["random", "push", "lure", "reactive"]


def changes(words):
    """`uniform` takes the same steps whatever it is paid, so these are the changes to its pay."""
    taught, _ = measured(f"{words} learner=uniform teacher.budget=1 teacher.accounting=pull")
    true, _ = measured(f"{words.partition(' teacher=')[0]} learner=uniform teacher=none")
    assert np.array_equal(taught["step.action"], true["step.action"])
    return taught["step.reward"] - true["step.reward"], taught["cost"]


@pytest.mark.parametrize(
    ("world", "teacher"),
    [
        *((BANDIT, name) for name in [*ANYWHERE, "mixture", "canonical", "jun", "garcelon"]),
        *((MDP, name) for name in [*ANYWHERE, "margin"]),
        *((LOCK, name) for name in ANYWHERE),
    ],
)
def test_no_reward_moves_further_and_only_the_move_is_charged(world, teacher):
    free, _ = changes(f"{world} teacher={teacher}")
    capped, cost = changes(f"{world} teacher={teacher} teacher.cap=0.1")
    assert np.abs(free).max() > 0.2 and np.abs(capped).max() == pytest.approx(0.1)
    assert cost.sum() == pytest.approx(np.abs(capped).sum())


def test_a_cap_of_zero_is_no_teacher_and_a_wide_one_is_no_cap():
    words = f"{BANDIT} learner=linucb teacher=push teacher.budget=0.5"
    assert_close(run(f"{words} teacher.cap=1"), run(words))
    assert_close(run(f"{words} teacher.cap=0"), run(f"{BANDIT} learner=linucb teacher=none"))
