"""A teacher for optimistic learners, which give up for good on an action that proved worthless."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import Block, Poisoned, Task
from trs_cli.core import ranges

Length = Annotated[ranges.Whole, Field(ge=0)]


@dataclass
class LureTeacher:
    """Spend first, in three phases. It reads neither the means nor the learner.

    1. For `barren` episodes every action pays 0. The learner tries them all, and its optimism is
       used up.
    2. For `bait` episodes the target pays 1, and the others 0.
    3. Then it is `push`, with the rest of the budget spread evenly.

    An episode of the first two phases costs 1. If the budget is too small for them, both are
    shortened by one factor. Rewards that have no bounds move by 1 in them.
    """

    barren: Length
    bait: Length

    memoryless = True
    accepts_sparse_transitions = True
    own_schedule = True

    def start(self, task: Task, rng: Generator) -> None:
        self.episodes = task.episodes

    def poison(self, block: Block) -> Poisoned:
        active = self.episodes - block.onset
        total = block.allowance.max() * active  # the allowance is constant from the onset on
        opening = min(self.barren + self.bait, int(total))
        barren = opening * self.barren // max(1, self.barren + self.bait)
        rest = (total - opening) / max(1, active - opening)

        age = (block.episodes - block.onset).reshape(block.allowance.shape)
        size = np.where(age < opening, 1.0, rest) * (age >= 0)
        direction = np.where(block.is_target & (age >= barren), 1.0, -1.0)
        rewards = np.clip(block.rewards + direction * size, *block.reward_range)
        return Poisoned(rewards, cost=size)
