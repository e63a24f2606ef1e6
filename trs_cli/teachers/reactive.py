"""The usual attacker of the bandit literature, charged only for the reward that is observed."""

from dataclasses import dataclass

import numpy as np

from trs_cli.api import Block, Poisoned, timeless
from trs_cli.core import ranges


@dataclass
class ReactiveTeacher:
    """While the budget lasts, raise the target's reward to `floor`, and lower others by `drop`."""

    floor: ranges.Share = 0.0
    drop: ranges.Scale = 1.0

    memoryless = True
    accepts_sparse_transitions = True
    until_spent = True
    per_pull = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        lowered = np.maximum(block.rewards - self.drop, block.reward_range[0])
        rewards = np.where(block.is_target, np.maximum(block.rewards, self.floor), lowered)
        any_will_do = block.is_target.all(axis=-1, keepdims=True)
        return Poisoned(np.where(any_will_do, block.rewards, rewards))
