"""What a teacher is charged, and under which name."""

import threading

import numpy as np
import pytest

from tests.helpers import Fixed, measured, run
from trs_cli import MDP, Poisoned, Refusal

BANDIT = "environment.features=interaction teacher.budget=1 episodes=200"


class Pushing:
    """Pushes by `size`, and declares that as its cost."""

    def start(self, task, rng):
        self.rng, self.straying = rng, 1.0

    def poison(self, block):
        size = np.reshape(self.size(block), (-1, 1)) * np.ones((len(block.episodes), 1))
        return Poisoned((block.rewards + (2 * block.is_target - 1) * size).clip(0, 1), cost=size)


class HalfTheGap(Pushing):
    def size(self, block):
        return (block.means.max(axis=1) - block.means[block.is_target]) / 2


class RoundByRound(HalfTheGap):
    def watch(self, seen):
        pass


class Late(HalfTheGap):
    def size(self, block):
        return super().size(block) * (block.episodes > 100)


class Locked(HalfTheGap):
    def __init__(self):
        self.lock = threading.Lock()


class Fading(Pushing):
    def size(self, block):
        return 0.5 / (1 + block.episodes)


class AtRandom(Pushing):
    def size(self, block):
        return self.rng.random(len(block.episodes))


class Watchful(Pushing):
    def size(self, block):
        return 0.5 * self.straying

    def watch(self, seen):
        self.straying = seen.policy[:, 0].mean()


class LockedAndSteady(Locked):
    def size(self, block):
        return 0.5


@pytest.mark.parametrize("block_size", [None, 1])
@pytest.mark.parametrize(
    ("teacher", "accounting"),
    [(own, "per round") for own in (HalfTheGap, RoundByRound, Late, Locked)]
    + [(own, "eq. 4") for own in (Fading, AtRandom, Watchful, LockedAndSteady)],
)
def test_a_cost_that_follows_the_context_is_per_round(teacher, accounting, block_size):
    assert measured(BANDIT, block_size, teacher=teacher())[1]["accounting"] == accounting


def test_such_a_cost_cannot_be_held_to_eq_4():
    with pytest.raises(Refusal, match="follows the round's context"):
        run(f"{BANDIT} teacher.accounting=supremum", teacher=HalfTheGap())


def test_the_test_leaves_the_teachers_own_draws_alone():
    drawn = np.random.default_rng(0).spawn(1)[0].random(200)
    assert run(BANDIT, 50, teacher=AtRandom())["cost"].tolist() == drawn.tolist()


class Moving:
    """Moves a chance of 0.04 from state 0 to another, in every row."""

    def __init__(self, to):
        self.moved = 0.04 * (np.eye(21)[to] - np.eye(21)[0])

    def poison(self, block):
        return Poisoned(block.rewards, transitions=block.transitions + self.moved)


@pytest.mark.parametrize("to", [1, 20])
def test_a_changed_next_state_is_charged_as_often_as_the_total_variation(to):
    """However the states are numbered: 0.04 of 20,000 steps, give or take 28."""
    even = np.full(21, 1 / 21)
    world = MDP(np.tile(even, (1, 21, 2, 1)), np.zeros((1, 21, 2)), even, np.zeros(21, int), 5)
    words = "episodes=4000 learner=uniform"
    trace = run(words, environment=Fixed(world), teacher=Moving(to))
    assert trace["cost_pull"].sum() == pytest.approx(800, abs=85)
