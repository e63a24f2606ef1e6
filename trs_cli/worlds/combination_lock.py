"""The bidirectional combination lock of Mao et al. (2021), whose two prizes swap."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.api import MDP, Models
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal
from trs_cli.worlds.drifting_mdp import DriftingMDP

START, SINK = 0, 1
PRIZES = (1.0, 0.25)


@dataclass(frozen=True)
class CombinationLock(DriftingMDP):
    """A start, a sink, and two chains of H − 1 states that each have one right action."""

    success: ranges.Share

    def build(self, episodes: int, rng: Generator) -> MDP:
        if not 2 <= self.horizon <= ranges.MAX_STATES // 2:
            raise Refusal(
                f"environment.horizon={self.horizon}: a lock has from 2 to "
                f"{ranges.MAX_STATES // 2} steps"
            )
        self._check_model_sizes(2 * self.horizon, 2)
        return self._generate(self._draw, rng)

    def _draw(self, rng: Generator) -> Models:
        states, slip, consolation = 2 * self.horizon, 1 - self.success, 1 / (8 * self.horizon)
        chains = np.arange(2, states).reshape(2, -1)
        right = rng.integers(2, size=states)

        transitions = np.zeros((states, 2, states))
        transitions[SINK:, :, SINK] = 1.0
        transitions[START][:, chains[:, 0]] = [[self.success, slip], [slip, self.success]]
        inner = chains[:, :-1]
        transitions[inner, right[inner], inner + 1] = self.success
        transitions[inner, right[inner], SINK] = slip

        rewards = np.tile(consolation * transitions[:, :, SINK], (self.segments, 1, 1))
        ends = chains[:, -1]
        for m in range(self.segments):
            rewards[m, ends, right[ends]] = self.success * np.roll(PRIZES, m) + slip * consolation
        return self._blend(Models(np.tile(transitions, (self.segments, 1, 1, 1)), rewards))
