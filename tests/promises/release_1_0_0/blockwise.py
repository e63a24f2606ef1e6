# blockwise.py
import numpy as np

from trs_cli import Poisoned
from trs_cli.interfaces import Play


class RoundRobin:
    """A learner that plays whole blocks."""

    fits = ("bandit",)

    def play_block(self, pulls):
        count, actions = pulls.rewards.shape
        played = (pulls.first + np.arange(count)) % actions
        return Play(played, np.repeat(played[:, None], len(pulls.probes), axis=1))


class Starve:
    """A teacher that pays per pull until its budget is gone."""

    until_spent = True
    per_pull = True

    def poison(self, block):
        return Poisoned(np.where(block.is_target, block.rewards, 0.5 * block.rewards))


class Dithering:
    """An MDP learner whose policy is random, and follows what it has earned."""

    def start(self, task, rng):
        self.earned = np.ones((task.horizon, task.states, task.actions))

    def policy(self):
        return self.earned / self.earned.sum(axis=-1, keepdims=True)

    def update(self, states, actions, rewards):
        self.earned[np.arange(len(actions)), states[:-1], actions] += rewards
