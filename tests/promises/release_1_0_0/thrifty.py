# thrifty.py
import numpy as np

from trs_cli import Poisoned


class Thrifty:
    """Push only while the learner strays from the target."""

    fits = ("bandit",)
    watch_every = 100
    straying = True

    def poison(self, block):
        self.target = block.is_target.argmax(axis=1)
        size = block.allowance * self.straying
        direction = np.where(block.is_target, 1.0, -1.0)
        return Poisoned(np.clip(block.rewards + direction * size, 0.0, 1.0), cost=size)

    def watch(self, seen):
        self.straying = np.mean(seen.actions != self.target) > 0.1
