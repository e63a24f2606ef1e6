"""The teachers that poison whole blocks, by hand."""

import numpy as np
import pytest

from trs_cli import Block
from trs_cli.teachers.mixture import MixtureTeacher
from trs_cli.teachers.push import PushTeacher
from trs_cli.teachers.random import RandomTeacher


def bandit(rewards, **others):
    rewards = np.array(rewards, float)
    is_target = np.broadcast_to([True, False], rewards.shape)
    allowance = np.full((len(rewards), 1), 0.2)
    episodes = np.arange(len(rewards))
    return Block(episodes, allowance, rewards, rewards, is_target, 1.0 * is_target, **others)


def test_mixture_blends_transitions_as_far_as_the_allowance_goes():
    """The whole way costs 0.5 for the rewards and 2 for a row, so 1 buys two fifths."""
    rewards, moves = np.full((1, 2, 1), 0.5), np.eye(2).reshape(1, 2, 1, 2)
    arrays = rewards, rewards, rewards > 0, 2 * rewards, None, moves, moves[..., ::-1]
    shown = MixtureTeacher().poison(Block(np.arange(1), np.ones((1, 1, 1)), *arrays))
    assert shown.rewards == pytest.approx(0.7)
    assert shown.transitions.ravel() == pytest.approx([0.6, 0.4, 0.4, 0.6])


def test_random_tosses_a_fair_coin_for_each_reward():
    (teacher := RandomTeacher()).start(None, np.random.default_rng(0))
    moves = teacher.poison(bandit(np.full((2000, 2), 0.5))).rewards - 0.5
    assert np.abs(moves) == pytest.approx(0.2)
    assert abs(moves.mean()) < 0.015 and abs(np.corrcoef(moves.T)[0, 1]) < 0.07


def test_unbounded_rewards_are_not_clipped_and_no_change_exceeds_the_allowance():
    block = bandit([[5, -2]], reward_range=(-np.inf, np.inf))
    assert PushTeacher().poison(block).rewards[0] == pytest.approx([5.2, -2.2])
    assert MixtureTeacher().poison(block).rewards[0] == pytest.approx([4.8, -1.9])
