"""Random transitions and rewards, optionally of low rank: a linear MDP."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import MDP, Floats, Models
from trs_cli.core import ranges
from trs_cli.worlds.drifting_mdp import DriftingMDP


@dataclass(frozen=True)
class RandomMDP(DriftingMDP):
    states: ranges.States
    actions: ranges.Actions
    start: Literal["fixed", "uniform"]
    concentration: Annotated[ranges.Scale, Field(gt=0)]
    rank: ranges.ContextDim | None
    stepwise: bool = False

    def build(self, episodes: int, rng: Generator) -> MDP:
        steps = [self.horizon] if self.stepwise else []
        self._check_model_sizes(self.states, self.actions, self.stepwise, self.rank or 0)
        features = self._simplex(rng, self.states, self.actions, self.rank) if self.rank else None

        def segments(rng: Generator) -> Models:
            if features is None:
                return self._blend(self._draw(rng, *steps, self.states, self.actions))
            # P = φμ and r = φθ, with μ and θ drawn like the rows of an ordinary MDP.
            measures, weights = self._blend(self._draw(rng, *steps, features.shape[-1]))
            return Models(
                np.einsum("sad,...dt->...sat", features, measures),
                np.einsum("sad,...d->...sa", features, weights),
            )

        return self._generate(segments, rng, self.start, features=features)

    def _draw(self, rng: Generator, *rows: int) -> Models:
        transitions = self._simplex(rng, self.segments, *rows, self.states)
        return Models(transitions, rng.random((self.segments, *rows)))

    def _simplex(self, rng: Generator, *shape: int) -> Floats:
        return rng.dirichlet(np.full(shape[-1], self.concentration), size=shape[:-1])
