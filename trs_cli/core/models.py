"""An MDP's transitions and mean rewards as arrays."""

from typing import Any, NamedTuple

from trs_cli.core.arrays import Floats

ROLES = ("environment", "teacher", "learner")  # a trial's parts, as settings name them
ANY_ACTION = -1  # in a target, where it asks for no action in particular


class Models(NamedTuple):
    transitions: Floats  # [..., S, A, S]
    rewards: Floats  # [..., S, A], their means

    def part(self, which: Any) -> "Models":
        return Models(self.transitions[which], self.rewards[which])
