"""A policy as arrays, and drawing an action from it."""

from typing import NamedTuple

import numpy as np

from trs_cli.core.arrays import Floats, Ints
from trs_cli.jit.compiler import compiled, kernel


class Policy(NamedTuple):
    """A policy at N points: a bandit's probes, or an MDP's pairs (h, s), numbered h·S + s.

    A deterministic learner fills `actions`. Any other fills `chances`, and leaves the actions at
    −1. Both keep their contents from plan to plan.

    Example:
        def plan(self, episode, policy):
            policy.chances[:] = self.weights / self.weights.sum()
    """

    actions: Ints  # [N]
    chances: Floats  # [N, A]

    @classmethod
    def blank(cls, points: int, actions: int) -> "Policy":
        return cls(np.full(points, -1, np.int32), np.zeros((points, actions)))

    def probabilities(self) -> Floats:
        """The probabilities [N, A], even if it is deterministic. Compiled code uses `chance`."""
        if self.actions[0] < 0:
            return self.chances.copy()
        return 1.0 * (self.actions[:, None] == np.arange(self.chances.shape[1]))

    @compiled
    def chance(self, point: int, action: int) -> float:
        """The probability of one action at one point, whether it is deterministic or not."""
        if self.actions[0] >= 0:
            return 1.0 * (self.actions[point] == action)
        return self.chances[point, action]


@kernel
def drawn(chances: Floats, uniform: float) -> int:
    """Sample an action, given a uniform number. The chances need not sum to 1 exactly."""
    threshold, total = uniform * sum(chances), 0.0
    for action in range(len(chances) - 1):
        total += chances[action]
        if total > threshold:
            return action
    return len(chances) - 1
