"""What Feng et al. give their learners beforehand, from the formulas."""

import numpy as np
import pytest

from tests.helpers import Fixed, build
from trs_cli import MDP
from trs_cli.learners.mdp import theory
from trs_cli.learners.mdp.knowledge import VariationOracle


class Idle:
    def start(self, task, rng):
        self.task = task

    def policy(self):
        return np.full((4, 2, 2), 0.5)

    def update(self, *episode):
        pass


def two_segments(episodes):
    """H = 4. Halfway, every row of transitions moves by 0.25 and every reward by 0.16."""
    moves = np.broadcast_to(np.reshape([0.5, 0.5, 0.625, 0.375], (2, 1, 1, 2)), (2, 2, 2, 2))
    rewards = np.broadcast_to(np.reshape([0.5, 0.66], (2, 1, 1)), (2, 2, 2))
    world, learner = Fixed(MDP(moves, rewards, np.eye(2)[0], np.ones(2, int), 4)), Idle()
    trial = build(f"episodes={episodes} teacher=none", environment=world, learner=learner)
    return trial, learner.task


@pytest.mark.parametrize(("episodes", "window"), [(1000, 15), (16, 14), (10, 10)])
def test_the_window_is_corollary_1s(episodes, window):
    """√L_P + √(L_r/H) = 0.7, so w = ⌈9.9/(0.7 + 1/(4·K·2))⌉, and K at most."""
    _, task = two_segments(episodes)
    assert theory.opea_window(task, dimension=4, log_size=9.9**2) == window


@pytest.mark.parametrize(("episodes", "epoch"), [(1000, 12), (10, 10)])
def test_the_epoch_is_corollary_2s(episodes, epoch):
    """W = ⌈√(ιH/d)/0.7⌉ = ⌈8/0.7⌉, and K at most."""
    _, task = two_segments(episodes)
    assert theory.lsvi_epoch(task, dimension=4, complexity=64) == epoch


@pytest.mark.parametrize("block_size", [1, 4, 6])
def test_the_local_variation_sums_the_episodes_before(block_size):
    """The change comes at k = 3. Count the episodes that differ from k's model, or from 0's."""
    trial, _ = two_segments(6)
    oracle, from_the_first, own, first = VariationOracle(), VariationOracle(), [], []
    for k in np.split(np.arange(6), range(block_size, 6, block_size)):
        block = trial.dynamics.reveal(k, np.zeros(len(k)))
        own.append(oracle.sums(block, (k - 2).clip(0), k))
        first.append(from_the_first.sums(block, 0 * k, 0 * k))
    assert np.hstack(own) == pytest.approx(np.outer([0.25, 0.16], [0, 0, 0, 2, 1, 0]))
    assert np.hstack(first) == pytest.approx(np.outer([0.25, 0.16], [0, 0, 0, 0, 1, 2]))
