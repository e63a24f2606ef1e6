"""The cost that a bandit's teacher declares, and whether it can be eq. 4's.

Eq. 4 takes a supremum over all contexts. It may follow the time or the learner, but it cannot
depend on which context a round happens to show.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from trs_cli.api import Block, Floats, Poisoned, array_checks
from trs_cli.core.messages import Breach

ROUNDING = 1e-12
TESTED_EVERY = 61  # episodes; a prime, so that no teacher's own period hides from the test
OF_A_ROUND = ("contexts", "rewards", "means", "is_target", "canonical")


def declared_cost(shown: Poisoned, block: Block, change: Floats) -> Floats | None:
    """The declared cost [n], if any. One below a round's largest change is refused."""
    if shown.cost is None or block.transitions is not None:
        return None
    declared = np.ravel(shown.cost)
    if len(declared) == 1:
        declared = np.repeat(declared, len(change))
    cost = array_checks.finite("the teacher's cost", declared, change.shape)
    if (short := change > cost + ROUNDING).any():
        k = np.argmax(short)
        raise Breach(
            f"the teacher declared a cost of {cost[k]:g} in episode {block.episodes[k] + 1}, "
            f"but changed a reward by {change[k]:g}",
            "budget",
        )
    return np.maximum(cost, 0.0)


class ContextTest:
    """Poisons a block again on a copy of the teacher, with each round's context moved on by one."""

    def __init__(self, teacher: Any, memoryless: bool) -> None:
        self._teacher, self._memoryless = teacher, memoryless
        self._due, self._copy = False, None
        self._tested: tuple[Block, Floats] | None = None  # a block of one round needs another

    def prepare(self, block: Block) -> None:
        """Copy the teacher before it sees the block, if a test is due in that block."""
        first, last = block.episodes[[0, -1]]
        self._due = last // TESTED_EVERY > (first - 1) // TESTED_EVERY
        if self._due:
            try:
                self._copy = self._teacher if self._memoryless else deepcopy(self._teacher)
            except Exception:  # it holds an open file, or the like
                self._copy = None

    def follows_context(self, block: Block, cost: Floats) -> bool:
        if not self._due:
            return False
        (earlier, earlier_cost), self._tested = self._tested or (block, cost), (block, cost)
        if np.array_equal(cost, block.allowance[:, 0]):
            return False
        if self._copy is None:  # only a cost that stays the same is known to follow no context
            return bool(np.ptp(np.append(earlier_cost, cost)) > ROUNDING)
        moved: dict[str, Any] = {
            name: np.concatenate([getattr(earlier, name)[-1:], getattr(block, name)[:-1]])
            for name in OF_A_ROUND
        }
        other = self._copy.poison(replace(block, **moved)).cost
        return other is None or bool(np.abs(np.ravel(other) - cost).max() > ROUNDING)
