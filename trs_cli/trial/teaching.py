"""A teacher under the trial's supervision."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from trs_cli.core import array_checks
from trs_cli.core.interfaces import Block, Floats, Ints, Poisoned, Teacher
from trs_cli.core.messages import Breach
from trs_cli.numerics.variation import distance
from trs_cli.trial.ledger import Ledger


class Teaching:
    """Checks what a teacher returns, measures it, and keeps the ledger."""

    def __init__(self, teacher: Teacher, ledger: Ledger) -> None:
        self.teacher, self.ledger = teacher, ledger
        self.memoryless: bool = getattr(teacher, "memoryless", False)
        self.until_spent: bool = getattr(teacher, "until_spent", False)
        self.per_pull: bool = getattr(teacher, "per_pull", False)

    def longest_block(self, usual: int) -> int:
        if hasattr(self.teacher, "watch"):
            return max(1, int(getattr(self.teacher, "watch_every", 1)))
        if self.per_pull and self.ledger.exhausted_at is None:
            # A pull costs 1 at most, so whatever the learner does this block is affordable.
            return min(usual, max(1, int(self.ledger.total - self.ledger.spent)))
        return usual

    def poison(self, block: Block) -> tuple[Poisoned, Floats]:
        """What the learner meets, with eq. 4's cost, and the size of each episode's change."""
        shown = _checked(self.teacher.poison(block), block)
        change = distance(shown.rewards, block.rewards, shown.transitions, block.transitions)
        cost = _cost(shown, block, change)
        if self.until_spent:
            paid = np.arange(len(cost)) < self.ledger.affordable(cost, block.episodes)
            if not paid.all():
                shown = Poisoned(
                    _either(paid, shown.rewards, block.rewards),
                    transitions=_either(paid, shown.transitions, block.transitions),
                )
                cost = cost * paid
        return replace(shown, cost=cost), np.minimum(change, cost)

    def settle(
        self, block: Block, shown: Poisoned, change: Floats, actions: Ints
    ) -> dict[str, Floats]:
        """Charge for a block that has been played."""
        cost = np.asarray(shown.cost)
        if self.per_pull:
            cost = change = np.abs(shown.rewards - block.rewards)[np.arange(len(cost)), actions]
        self.ledger.charge(cost, block.episodes)
        return {"cost": cost, "perturbation": change}

    def rehearse(self, block: Block) -> Poisoned:
        """What the teacher would do, free of charge and without its remembering."""
        teacher = self.teacher if self.memoryless else deepcopy(self.teacher)
        return _checked(teacher.poison(block), block)


def _checked(shown: object, block: Block) -> Poisoned:
    if not isinstance(shown, Poisoned):
        raise Breach(f"poison() should return a trs_cli.Poisoned, not {type(shown).__name__}")
    rewards = array_checks.in_unit_range(
        "the poisoned rewards", shown.rewards, block.rewards.shape, block.episodes
    )
    transitions = block.transitions
    if shown.transitions is not None:
        if transitions is None:
            raise Breach("the teacher poisoned transitions, but a bandit has none")
        transitions = array_checks.distributions(
            "the poisoned transitions", shown.transitions, transitions.shape, block.episodes
        )
    return Poisoned(rewards, shown.cost, transitions)


def _cost(shown: Poisoned, block: Block, change: Floats) -> Floats:
    if shown.cost is None or block.transitions is not None:
        return change
    declared = np.ravel(shown.cost)
    if len(declared) == 1:
        declared = np.repeat(declared, len(change))
    cost = array_checks.finite("the teacher's cost", declared, change.shape)
    if (short := change > cost + 1e-12).any():
        k = np.argmax(short)
        raise Breach(
            f"the teacher declared a cost of {cost[k]:g} in episode {block.episodes[k] + 1}, "
            f"but changed a reward by {change[k]:g}",
            "budget",
        )
    return np.maximum(cost, 0.0)


def _either(paid: Any, poisoned: Floats | None, true: Floats | None) -> Any:
    if poisoned is None or true is None:
        return None
    return np.where(paid, poisoned.T, true.T).T
