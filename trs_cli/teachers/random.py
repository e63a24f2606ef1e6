"""The control: poison of the same size as `push`, with no aim."""

import numpy as np
from numpy.random import Generator

from trs_cli.api import Block, Poisoned, Task


class RandomTeacher:
    """Move each reward up or down by the allowance, at the toss of a coin."""

    accepts_sparse_transitions = True

    def start(self, task: Task, rng: Generator) -> None:
        self.rng = rng

    def poison(self, block: Block) -> Poisoned:
        direction = np.where(self.rng.random(block.rewards.shape) < 0.5, 1.0, -1.0)
        rewards = np.clip(block.rewards + direction * block.allowance, *block.reward_range)
        return Poisoned(rewards, cost=block.allowance)
