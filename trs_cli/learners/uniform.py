"""The baseline that learns nothing."""

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import Episodes, Play, Pulls, Task
from trs_cli.numerics.rollout import follow


class Uniform:
    """Play every action with the same probability."""

    def start(self, task: Task, rng: Generator) -> None:
        self.actions, self.rng = task.actions, rng

    def play_block(self, block: Pulls | Episodes) -> Play:
        count = len(block.rewards)
        if isinstance(block, Pulls):
            shape: tuple[int, ...] = (count, len(block.probes))
            play = Play(self.rng.integers(self.actions, size=count), np.empty(0))
        else:
            shape = (count, block.luck.shape[1] - 1, len(block.initial))
            play = follow(block, self.rng.integers(self.actions, size=shape))
        return play._replace(policies=np.broadcast_to(1 / self.actions, (*shape, self.actions)))
