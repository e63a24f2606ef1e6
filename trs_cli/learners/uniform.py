"""The baseline that learns nothing."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import Ints, Policy, Task
from trs_cli.numerics.compiler import method
from trs_cli.numerics.linking import call_python, callback
from trs_cli.steps.learner import Situation

DRAWN_AT_ONCE = 4096


class Draws(NamedTuple):
    actions: Ints
    used: Ints  # [1]
    throw: int

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        if policy.chances[0, 0] == 0:
            policy.chances[:] = 1 / policy.chances.shape[1]

    @method
    def act(self, situation: Situation) -> int:
        index, self.used[0] = self.used[0] % len(self.actions), self.used[0] + 1
        if index == 0:
            call_python(self.throw, ())
        return self.actions[index]

    @method
    def reset(self) -> None:
        """It holds no samples."""


class Uniform:
    """Play every action with the same probability."""

    def start(self, task: Task, rng: Generator) -> Draws:
        actions = np.zeros(DRAWN_AT_ONCE, np.intp)

        def throw() -> float:
            actions[:] = rng.integers(task.actions, size=len(actions))
            return 0.0

        return Draws(actions, np.zeros(1, np.intp), callback(throw))
