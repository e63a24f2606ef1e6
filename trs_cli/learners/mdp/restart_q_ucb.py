"""RestartQ-UCB (Mao et al., 2021): optimistic Q-learning that starts afresh each epoch."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import Episodes, Floats, MDPTask, Play
from trs_cli.learners.mdp.experience import be_greedy
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.planning import ceilings
from trs_cli.numerics.rollout import empty_play, outcome, roll_out


@dataclass
class RestartQUCB:
    """Q ← (1 − α)Q + α(r + γV(s′) + c·H/sqrt(n)) at the n-th visit, with α = (H + 1)/(H + n)."""

    epoch: ranges.Count | None
    exploration: ranges.Scale

    fits = ("mdp",)

    def start(self, task: MDPTask, rng: Generator) -> None:
        self.task, self.tops = task, ceilings(task.horizon, task.discount)
        self.q, self.visits = np.zeros((2, task.horizon, task.states * task.actions))

    def play_block(self, block: Episodes) -> Play:
        play, values = empty_play(block), np.zeros((self.task.horizon + 1, self.task.states))
        settings = self.epoch or self.task.episodes, self.exploration, float(self.task.discount)
        _play(block, self.q, self.visits, values, self.tops, *settings, play)
        return play


@kernel
def _play(
    block: Episodes,
    q: Floats,
    visits: Floats,
    values: Floats,
    tops: Floats,
    epoch: int,
    exploration: float,
    discount: float,
    play: Play,
) -> None:
    horizon, actions = len(tops), block.rewards.shape[2]
    for k in range(len(block.luck)):
        for h in range(horizon):
            if (block.first + k) % epoch == 0:
                q[h, :], visits[h, :] = tops[h], 0.0
            be_greedy(q[h], play.policies[k, h], values[h])
        roll_out(block, play, k)
        for h in range(horizon):
            state, action, reward, successor = outcome(block, play, k, h)
            cell = state * actions + action
            visits[h, cell] += 1
            rate = (horizon + 1) / (horizon + visits[h, cell])
            future = min(values[h + 1, successor], tops[h + 1]) if h + 1 < horizon else 0.0
            bonus = exploration * horizon / np.sqrt(visits[h, cell])
            q[h, cell] += rate * (reward + discount * future + bonus - q[h, cell])
