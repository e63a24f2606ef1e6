"""A bandit from a table. Each row is a round, with a context and a label or rewards."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import Bandit, FeatureMap, Ints, Rounds
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, counted
from trs_cli.worlds.table.rows import Rows, TableFile, action_number


@dataclass(frozen=True)
class Table(TableFile):
    features: FeatureMap
    shuffle: bool
    repeat: bool
    probes: ranges.Probes
    target: ranges.Name | None
    target_seed: ranges.Seed
    skip: Annotated[ranges.Whole, Field(ge=0)] = 0

    def default_episodes(self, usual: int) -> int:
        """The number of episodes that plays every row."""
        return max(self._playable(), usual) if self.repeat else self._playable()

    def rows_in_order(self, episodes: int) -> range | None:
        """The rows that a trial plays, or None if it shuffles them."""
        count = min(self._playable(), episodes)
        return None if self.shuffle else range(self.skip, self.skip + count)

    def build(self, episodes: int, rng: Generator) -> Bandit:
        if self.target is not None and self.target_column:
            raise Refusal("set environment.target or environment.target_column, not both")
        table = self.rows()
        if episodes > (count := self._playable()) and not self.repeat:
            raise Refusal(
                f"episodes={episodes}: {self.path} has {counted(count, 'row')} to play; "
                f"set episodes={count}, or environment.repeat=true to go round again"
            )
        played = self.skip + np.arange(min(count, episodes))
        targets = self._targets(table, played[-1] + 1)
        probes = _probes(played, targets, table, self.probes)
        order = rng.permutation(played) if self.shuffle else played

        def draw(rounds: Ints) -> Rounds:
            rows = order[rounds % len(order)]
            return Rounds(table.contexts(rows), table.rewards(rows), targets[rows])

        notes = [table.note]
        if len(played) < len(table.outcomes):
            notes.append(f"Rows {played[0] + 1:,} to {played[-1] + 1:,} of {self.path} are played.")
        actions, contexts = len(table.actions), table.contexts(probes)
        return Bandit(actions, contexts, targets[probes], draw, self.features, notes=notes)

    def _playable(self) -> int:
        if self.skip >= (count := len(self.rows().outcomes)):
            raise Refusal(f"environment.skip={self.skip}: {self.path} has {counted(count, 'row')}")
        return count - self.skip

    def _targets(self, table: Rows, count: int) -> Ints:
        """Each row's target action. By default it is greedy in random weights on the context."""
        if table.approved is not None:
            return table.approved
        if self.target is not None:
            return np.full(count, action_number(self.target, table.actions, "environment.target"))
        width, rng = table.contexts(np.arange(1)).shape[1], np.random.default_rng(self.target_seed)
        weights = rng.standard_normal((width + 1, len(table.actions)))
        parts = np.array_split(np.arange(count), count // 4096 + 1)
        return np.concatenate(
            [(table.contexts(p) @ weights[1:] + weights[0]).argmax(1) for p in parts]
        )


def _probes(played: Ints, targets: Ints, table: Rows, count: int) -> Ints:
    """A sample of the rows, the same for every seed; all of them if they are few.

    It is stratified by the target and the best action, on which a mismatch depends most.
    """
    if len(played) <= count:
        return played
    outcomes = table.outcomes[played]
    best = outcomes.argmax(axis=1) if outcomes.ndim == 2 else outcomes
    strata = np.lexsort([np.random.default_rng(0).random(len(played)), best, targets[played]])
    return played[strata[(2 * np.arange(count) + 1) * len(played) // (2 * count)]]
