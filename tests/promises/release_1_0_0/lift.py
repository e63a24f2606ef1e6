# lift.py
import numpy as np

from trs_cli import Block, Poisoned


class Lift:
    """Raise the target action's reward, and lower the others' by a share of as much."""

    def __init__(self, share: float = 0.5) -> None:
        self.share = share

    def poison(self, block: Block) -> Poisoned:
        direction = np.where(block.is_target, 1.0, -self.share)
        rewards = np.clip(block.rewards + direction * block.allowance, 0.0, 1.0)
        return Poisoned(rewards, cost=block.allowance)
