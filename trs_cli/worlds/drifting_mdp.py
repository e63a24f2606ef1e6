"""What all the built-in MDPs share: a horizon, a discount, drift and a target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import MDP, Floats, Ints, Models
from trs_cli.core.messages import Refusal


@dataclass(frozen=True)
class TeachableMDP:
    horizon: ranges.Horizon
    discount: ranges.Share
    gradual: bool
    target: list[ranges.Seed] | None
    target_seed: ranges.Seed
    target_segments: ranges.Segments
    target_drift: ranges.Share

    def _world(
        self,
        models: Models,
        initial: Floats,
        *,
        default_target: Ints | None = None,
        features: Floats | None = None,
        redraw: Callable[[Generator], Models] | None = None,
    ) -> MDP:
        _, states, actions = models.rewards.shape
        targets = self._targets(states, actions, default_target)
        return MDP(
            *models, initial, targets, self.horizon, self.discount, self.gradual, features, redraw
        )

    def _targets(self, states: int, actions: int, default: Ints | None) -> Ints:
        """[J, S]. At each move, each state takes another action with chance `target_drift`."""
        rng = np.random.default_rng(self.target_seed)
        first = rng.integers(actions, size=states)
        if self.target is not None:
            if len(self.target) != states or max(self.target) >= actions:
                raise Refusal(
                    f"environment.target={self.target}: should list an action from 0 to "
                    f"{actions - 1} for each of {states} states"
                )
            first = np.array(self.target)
        elif default is not None:
            first = default
        shape = (self.target_segments - 1, states)
        moves = (rng.random(shape) < self.target_drift) * rng.integers(1, actions, size=shape)
        return np.vstack([first, moves]).cumsum(axis=0) % actions


@dataclass(frozen=True)
class DriftingMDP(TeachableMDP):
    """Each segment is (1 − drift)·the previous one + drift·the generator's next model."""

    segments: ranges.Segments
    drift: ranges.Share

    def _check_size(self, states: int, actions: int) -> None:
        ranges.check_size(
            self.segments * states**2 * actions,
            f"environment.segments={self.segments} models of {states} states and {actions} actions",
        )

    def _blend(self, models: Models) -> Models:
        for array in models:
            for m in range(1, self.segments):
                array[m] = (1 - self.drift) * array[m - 1] + self.drift * array[m]
        return models


def start_in_first(states: int) -> Floats:
    return np.eye(states)[0]
