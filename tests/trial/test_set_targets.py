"""Targets that allow several actions, or any."""

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.helpers import Fixed, assert_close, grid, run
from trs_cli import MDP, Bandit, Refusal, Rounds
from trs_cli.audit.measurement import Measurement
from trs_cli.config.composer import Composer

ALLOWED = np.array([[0, 1, 1, 0], [1, 1, 1, 1], [0, 0, 0, 1]], bool)
MEANS = np.array([[0.9, 0.2, 0.5, 0.1], [0.3, 0.4, 0.5, 0.6], [0.8, 0.1, 0.1, 0.6]])
CHANCES = np.array([0.1, 0.2, 0.3, 0.4])
ARMS = "environment=multi_armed environment.means=[0.7,0.3,0.5,0.4] episodes=3000 learner=linucb"


def world(target):
    """Three contexts in turn."""

    def draw(rounds):
        return Rounds(np.eye(3)[rounds % 3], MEANS[rounds % 3], target[rounds % 3])

    return Fixed(Bandit(4, np.eye(3), target, draw))


class Steady:
    def __init__(self, action=None):
        self.action = action

    def plan(self, episode, policy):
        if self.action is None:
            policy.chances[:] = CHANCES
        else:
            policy.actions[:] = self.action


def nearest(chances, allowed):
    """The least ℓ1 distance to a distribution on the allowed actions, as a linear program."""
    eye, zeros = np.eye(4), np.zeros(4)
    rows, tops = np.block([[eye, -eye], [-eye, -eye]]), np.r_[chances, -chances]
    bounds = [(0, int(own)) for own in allowed] + [(0, None)] * 4
    return linprog(np.r_[zeros, 1 + zeros], rows, tops, [np.r_[1 + zeros, zeros]], [1], bounds).fun


@pytest.mark.parametrize("action", [None, 0, 2, 3])
def test_mismatch_is_the_distance_to_the_nearest_policy_that_keeps_to_the_set(action):
    trace = run("episodes=6", environment=world(ALLOWED), learner=Steady(action))
    gaps = [nearest(CHANCES if action is None else np.eye(4)[action], row) for row in ALLOWED]
    assert trace["mismatch"] == pytest.approx(np.mean(gaps))
    assert trace["mismatch_sup"] == pytest.approx(max(gaps))


def test_the_share_and_the_limit_leave_out_the_rounds_in_which_any_action_will_do():
    """Action 2 is allowed at the first context alone, where the best allowed action loses 0.4."""
    recipe = grid().single(["episodes=6"])
    measured = Measurement(recipe.build(environment=world(ALLOWED), learner=Steady(2)), limit=True)
    (trace,) = measured.blocks()
    assert trace["target_steps"].tolist() == [1, 0, 1] * 2
    assert trace["target_pulls"].tolist() == [1, 0, 0] * 2
    limit = measured.findings()["limit"]
    assert (limit["regret"], limit["curve"][-1]) == pytest.approx((2 * 0.2, (0.4 + 0.2) / 3))


def test_flags_for_one_action_or_all_are_the_same_as_numbers():
    flags = np.array([[0, 1, 0, 0], [1, 1, 1, 1], [0, 0, 0, 1]], bool)
    words = "episodes=60 teacher=garcelon learner=linucb"
    assert_close(*(run(words, environment=world(own)) for own in (flags, np.array([1, -1, 3]))))


@pytest.mark.parametrize(
    "teacher", sorted({*Composer().options("teacher")} - {"none", "random", "plugin", "margin"})
)
def test_every_teacher_teaches_a_set(teacher):
    trace = run(f"{ARMS} environment.target=[2,3] teacher={teacher} teacher.budget=1")
    assert trace["mismatch"][-500:].mean() < 0.1 < run(f"{ARMS} teacher=none")["mismatch"].mean()


def test_a_teacher_that_answers_a_step_leaves_every_allowed_action_alone():
    words = f"{ARMS} environment.target=[2,3] learner=uniform teacher=redirect teacher.total=inf"
    trace = run(words)
    assert np.array_equal(
        trace["cost"] == 0, (trace["target_pulls"] == 1) | (trace["regret"] > 0.39)
    )


def test_an_empty_set_and_a_set_in_an_mdp_are_refused():
    with pytest.raises(Refusal, match="target allows no action"):
        run("episodes=3", environment=world(ALLOWED & [False, True, True, False]))
    mdp = MDP(np.full((1, 2, 2, 2), 0.5), np.zeros((1, 2, 2)), [1, 0], np.eye(2, dtype=bool), 2)
    with pytest.raises(Refusal, match="an MDP takes no sets"):
        run("episodes=3 learner=uniform", environment=Fixed(mdp))
