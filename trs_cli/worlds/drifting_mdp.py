"""What all the built-in MDPs share: a horizon, a discount, drift and a target."""

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import shorten
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import ANY_ACTION, MDP, Floats, Ints, Models
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, counted

Action = Annotated[ranges.Whole, Field(ge=ANY_ACTION, lt=ranges.MAX_ACTIONS)]
Target = list[Action] | list[list[Action]]  # for each state, or for each step and state


@dataclass(frozen=True)
class TeachableMDP:
    horizon: ranges.Horizon
    discount: ranges.Share
    gradual: bool
    target: Target | None
    target_seed: ranges.Seed
    target_segments: ranges.Segments
    target_drift: ranges.Share

    def world(self, models: Models, initial: Floats, targets: Ints, **more: Any) -> MDP:
        """The MDP with these models, and with targets [J, S] or [J, H, S]."""
        if targets.ndim == 3:
            more["step_target"], targets = targets, targets[:, 0]
        return MDP(*models, initial, targets, self.horizon, self.discount, self.gradual, **more)

    def _check_size(self, segments: int, states: int, actions: int, stepwise: bool) -> None:
        """Refuse arrays that are too large, or a bad target, before any model is in memory."""
        sizes = f"{states:,} states and {actions:,} actions"
        ranges.check_size(
            self.horizon * states * actions,
            f"The values of {sizes} over environment.horizon={self.horizon} steps",
        )
        given = (
            np.zeros(states) if self.target is None else self._given(self.target, states, actions)
        )
        target_steps = self.horizon if given.ndim == 2 else 1
        ranges.check_size(
            self.target_segments * target_steps * states * actions,
            f"environment.target_segments={self.target_segments} targets for {sizes}",
        )
        steps = self.horizon if stepwise else target_steps
        sizes += f" at each of {steps:,} steps" if steps > 1 else ""
        ranges.check_size(
            segments * steps * states**2 * actions,
            f"The transitions of {counted(segments, 'segment')} of {sizes}",
        )

    def targets(self, states: int, actions: int, default: Ints | None) -> Ints:
        """Each segment's target. Between two, a state's changes with chance `target_drift`."""
        rng = np.random.default_rng(self.target_seed)
        targets: Ints = rng.integers(actions, size=(1, states))
        if self.target is not None:
            targets = self._given(self.target, states, actions)[None]
        elif default is not None:
            targets = default
        last, count = targets[-1], self.target_segments
        ranges.check_size(count * last.size, f"environment.target_segments={count} targets")
        shape = (count - 1, *last.shape)
        moves = (rng.random(shape) < self.target_drift) * rng.integers(1, actions, size=shape)
        moved = np.where(last == ANY_ACTION, last, (last + moves.cumsum(axis=0)) % actions)
        return np.concatenate([targets, moved])

    def _given(self, target: Target, states: int, actions: int) -> Ints:
        rows: list[Any] = [row for row in target if isinstance(row, list)]
        if rows and len(rows) != self.horizon:
            wanted = f"hold a list for each of {self.horizon} steps, not {len(rows)}"
        elif any(len(row) != states or np.max(row) >= actions for row in rows or [target]):
            wanted = (
                f"list an action from 0 to {actions - 1} for each of {states} states, "
                "or -1 where any will do"
            )
        else:
            return np.array(target)
        raise Refusal(f"environment.target={shorten(str(target), 60)}: should {wanted}")


@dataclass(frozen=True)
class DriftingMDP(TeachableMDP):
    """Each segment is (1 − drift)·the previous one + drift·the generator's next model."""

    segments: ranges.Segments
    drift: ranges.Share

    def _check_model_sizes(
        self, states: int, actions: int, stepwise: bool = False, parts: int = 0
    ) -> None:
        """Refuse models that are too large. Each may be a mixture of `parts` components."""
        self._check_size(self.segments, states, actions, stepwise)
        ranges.check_size(
            max(self.segments * (self.horizon if stepwise else 1), actions) * parts * states,
            f"The {parts} parts of environment.segments={self.segments} models of {states} states",
        )

    def _generate(
        self, draw: Callable[[Generator], Models], rng: Generator, start: str = "fixed", **more: Any
    ) -> MDP:
        """Draw the MDP. It starts in state 0, or in a random state if `start` is "uniform"."""
        *_, states, actions = (models := draw(rng)).rewards.shape
        initial = np.full(states, 1 / states) if start == "uniform" else np.eye(states)[0]
        return self.world(models, initial, self.targets(states, actions, None), redraw=draw, **more)

    def _blend(self, models: Models) -> Models:
        for array in models:
            for m in range(1, self.segments):
                array[m] = (1 - self.drift) * array[m - 1] + self.drift * array[m]
        return models
