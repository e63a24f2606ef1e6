"""What Feng et al.'s learners are assumed to know about the poisoned world."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import ANY_ACTION, MDP, Ints, Models
from trs_cli.numerics.variation import reward_distance, transition_distance
from trs_cli.trial.mdp import MDPArena, models_of
from trs_cli.trial.teaching import Teaching


@dataclass(frozen=True)
class Foreknowledge:
    arena: MDPArena
    teaching: Teaching

    def models(self) -> Models:
        return self._distinct(self.arena)

    def is_complete(self) -> bool:
        foreseeable = self.teaching.traits.timeless and not self.teaching.answers_steps
        return not self.arena.gliding and (foreseeable or not self._taught)

    def lookalikes(self, rng: Generator) -> Models:
        """Poisoned toward the real target, they would give it away before any sample."""
        world = self.arena.world
        transitions, rewards = world._redraw(rng) if world._redraw else _shuffled(world, rng)
        other = replace(world, transitions=transitions, rewards=rewards)
        if self._taught:
            name = "target" if world.step_target is None else "step_target"
            real = getattr(world, name)
            drawn = rng.integers(self.arena.actions, size=real.shape)
            other = replace(other, **{name: np.where(real == ANY_ACTION, real, drawn)})
        return self._distinct(MDPArena(other, self.arena.segments.episodes))

    def variation_rates(self) -> tuple[float, float]:
        """The largest mean of consecutive steps is the largest step."""
        later = np.maximum(self._turns, min(1, self.arena.segments.episodes - 1))
        after, before = (self._poisoned(self.arena, k) for k in (later, (later - 1).clip(0)))
        return (
            float(transition_distance(after.transitions, before.transitions).max()),
            float(reward_distance(after.rewards, before.rewards).max()),
        )

    def reward_span(self) -> float:
        return float(np.ptp(self.arena.world.rewards))

    @property
    def _taught(self) -> bool:
        return self.teaching.ledger.total > 0

    @property
    def _turns(self) -> Ints:
        """The episodes at which a model of the segments is reached, or anything else changes."""
        segments, turns = self.arena.segments, self.teaching.turns()
        abrupt = np.setdiff1d(turns, segments.changes) if segments.gradual else turns
        return np.union1d(abrupt, segments.knots)

    def _poisoned(self, arena: MDPArena, episodes: Ints) -> Models:
        block = arena.reveal(episodes, self.teaching.ledger.allowances(episodes))
        return models_of(self.teaching.rehearse(block) if self._taught else block)

    def _distinct(self, arena: MDPArena) -> Models:
        models = self._poisoned(arena, turns := self._turns)
        if self.teaching.ledger.stops:  # the true models return once the budget is gone
            true = models_of(arena.reveal(turns, np.zeros(len(turns))))
            models = Models(*map(np.concatenate, zip(models, true, strict=True)))
        rows = np.hstack([part.reshape(len(part), -1) for part in models])
        return models.part(np.sort(np.unique(rows, axis=0, return_index=True)[1]))


def _shuffled(world: MDP, rng: Generator) -> Models:
    """With no generator to draw from, relabel the actions of every state and segment."""
    segments, *_, states, actions = world.rewards.shape
    order = rng.random((segments, states, actions)).argsort(axis=-1)

    def relabelled(array: Ints, *row: int) -> Ints:
        steps = (1,) * (array.ndim - 3 - len(row))
        return np.take_along_axis(
            array, order.reshape(segments, *steps, states, actions, *row), axis=-1 - len(row)
        )

    return Models(relabelled(world.transitions, 1), relabelled(world.rewards))  # type: ignore[arg-type]
