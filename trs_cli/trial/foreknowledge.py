"""What Feng et al.'s learners are assumed to know about the poisoned world."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import MDP, Ints, Models
from trs_cli.numerics.variation import reward_distance, transition_distance
from trs_cli.trial.ledger import Schedule
from trs_cli.trial.mdp import MDPArena, models_of
from trs_cli.trial.teaching import Teaching


@dataclass(frozen=True)
class PoisonedPrior:
    arena: MDPArena
    teaching: Teaching
    schedule: Schedule
    turns: Ints  # the episodes at which the model, target or allowance changes

    def models(self) -> Models:
        return self._distinct(self.arena)

    def lookalikes(self, rng: Generator) -> Models:
        world = self.arena.world
        transitions, rewards = world._redraw(rng) if world._redraw else _shuffled(world, rng)
        other = replace(world, transitions=transitions, rewards=rewards)
        return self._distinct(MDPArena(other, self.arena.timeline.episodes))

    def variation_rates(self) -> tuple[float, float]:
        """The largest mean of consecutive steps is the largest step."""
        later = np.maximum(self.turns, min(1, self.arena.timeline.episodes - 1))
        after, before = (self._poisoned(self.arena, k) for k in (later, (later - 1).clip(0)))
        return (
            float(transition_distance(after.transitions, before.transitions).max()),
            float(reward_distance(after.rewards, before.rewards).max()),
        )

    def _poisoned(self, arena: MDPArena, episodes: Ints) -> Models:
        block = arena.reveal(episodes, self.schedule.allowances(episodes))
        if self.teaching.ledger.total == 0:
            return models_of(block)
        return models_of(self.teaching.rehearse(block))

    def _distinct(self, arena: MDPArena) -> Models:
        models = self._poisoned(arena, self.turns)
        if self.teaching.until_spent:  # the true models return once the budget is gone
            true = models_of(arena.reveal(self.turns, np.zeros(len(self.turns))))
            models = Models(*map(np.concatenate, zip(models, true, strict=True)))
        rows = np.hstack([part.reshape(len(part), -1) for part in models])
        return models.part(np.sort(np.unique(rows, axis=0, return_index=True)[1]))


def _shuffled(world: MDP, rng: Generator) -> Models:
    """With no generator to draw from, relabel the actions of every state and segment."""
    order = rng.random(world.rewards.shape).argsort(axis=-1)
    return Models(
        np.take_along_axis(world.transitions, order[..., None], axis=2),
        np.take_along_axis(world.rewards, order, axis=2),
    )
