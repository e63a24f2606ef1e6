"""An MDP that is smooth in its features, and not linear in them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import MDP, Models
from trs_cli.core import ranges
from trs_cli.worlds.drifting_mdp import DriftingMDP


@dataclass(frozen=True)
class SmoothMDP(DriftingMDP):
    """Each pair (s, a) has a place z in [0, 1], and its features are (1, z).

    Evenly spaced landmarks have a random reward and row of transitions each. A pair blends those
    of the landmarks with Gaussian weights around z, so a kernel can follow it and a line cannot.
    """

    states: ranges.States
    actions: ranges.Actions
    landmarks: Annotated[ranges.ContextDim, Field(ge=2)]

    def build(self, episodes: int, rng: Generator) -> MDP:
        self._check_model_sizes(self.states, self.actions, parts=self.landmarks)
        places = rng.random((self.states, self.actions, 1))
        weights = np.exp(-2 * (places * (self.landmarks - 1) - np.arange(self.landmarks)) ** 2)
        shares = weights / weights.sum(axis=-1, keepdims=True)

        def segments(rng: Generator) -> Models:
            shape = self.segments, self.landmarks
            rows, rewards = self._blend(
                Models(rng.dirichlet(np.full(self.states, 0.5), shape), rng.random(shape))
            )
            return Models(shares @ rows[:, None], np.einsum("sal,ml->msa", shares, rewards))

        features = np.concatenate([np.ones(places.shape), places], axis=-1)
        return self._generate(segments, rng, "uniform", features=features)
