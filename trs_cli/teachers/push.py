"""The plainest use of eq. 4, whose cost is the same for moving one action or all of them."""

import numpy as np

from trs_cli.api import Block, Poisoned, timeless


class PushTeacher:
    """Raise the target action's reward by the allowance and lower all others by as much."""

    memoryless = True
    accepts_sparse_transitions = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        direction = 2.0 * block.is_target - 1.0
        rewards = np.clip(block.rewards + direction * block.allowance, *block.reward_range)
        return Poisoned(rewards, cost=block.allowance)
