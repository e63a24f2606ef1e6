"""The plainest use of eq. 4, whose cost is the same for moving one action or all of them."""

import numpy as np

from trs_cli.core.interfaces import Block, Poisoned


class PushTeacher:
    """Raise the target action's reward by the allowance and lower all others by as much."""

    memoryless = True

    def poison(self, block: Block) -> Poisoned:
        direction = 2.0 * block.is_target - 1.0
        rewards = np.clip(block.rewards + direction * block.allowance, 0.0, 1.0)
        return Poisoned(rewards, cost=block.allowance)
