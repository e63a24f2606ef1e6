"""RiverSwim (Strehl and Littman, 2008), with a current and a prize that drift."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import MDP, Models
from trs_cli.core import ranges
from trs_cli.worlds.drifting_mdp import DriftingMDP

BANK_REWARD = 0.005
SWEPT_BACK = 0.05


@dataclass(frozen=True)
class RiverSwim(DriftingMDP):
    """One action floats down to a small reward; the other swims up, slowly, to a large one.

    The first segment is the usual river. Later ones draw the chance to advance, the prize and
    which action swims.
    """

    states: Annotated[ranges.States, Field(ge=2)]

    def build(self, episodes: int, rng: Generator) -> MDP:
        self._check_model_sizes(self.states, 2)
        return self._generate(self._draw, rng)

    def _draw(self, rng: Generator) -> Models:
        rivers = [self._river(advance=0.35, prize=1.0, swim=1)]
        for _ in range(1, self.segments):
            advance, prize = rng.uniform([0.2, 0.5], [0.6, 1.0])
            rivers.append(self._river(advance, prize, swim=int(rng.integers(2))))
        return self._blend(Models(*map(np.stack, zip(*rivers, strict=True))))

    def _river(self, advance: float, prize: float, swim: int) -> Models:
        here = np.eye(self.states)
        down, up = np.vstack([here[0], here[:-1]]), np.vstack([here[1:], here[-1]])
        transitions, rewards = np.empty((self.states, 2, self.states)), np.zeros((self.states, 2))
        transitions[:, 1 - swim] = down
        transitions[:, swim] = advance * up + SWEPT_BACK * down + (1 - advance - SWEPT_BACK) * here
        transitions[0, swim] = 0.4 * here[0] + 0.6 * up[0]
        transitions[-1, swim] = 0.4 * down[-1] + 0.6 * here[-1]
        rewards[0, 1 - swim], rewards[-1, swim] = BANK_REWARD, prize
        return Models(transitions, rewards)
