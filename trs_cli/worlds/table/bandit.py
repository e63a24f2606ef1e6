"""A bandit from a table. Each row is a round, with a context and a label or rewards."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from trs_cli.api import Bandit, Ints, Rounds
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal
from trs_cli.worlds.table.cells import Mark
from trs_cli.worlds.table.replay import Replay
from trs_cli.worlds.table.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Table(Replay):
    label: ranges.Name | None
    rewards: ranges.Names | None

    def __post_init__(self) -> None:
        if (self.label is None) == (not self.rewards):
            raise Refusal(f"{self.path}: needs environment.label or environment.rewards, not both")

    @property
    def action_column(self) -> str | None:
        return self.label

    @property
    def number_columns(self) -> list[str]:
        return self.rewards or []

    def outcomes(self, table: pd.DataFrame, mark: Mark) -> tuple[Any, list[str]]:
        """The right action [rows], or the rewards [rows, A]."""
        if not self.rewards:
            return super().outcomes(table, mark)
        columns = [self.rewards_in(table[name], mark) for name in self.rewards]
        return np.column_stack(columns), self.rewards

    def rows_in_order(self, episodes: int) -> range | None:
        """The rows that a trial plays, or None if it shuffles them."""
        count = min(self.playable(), episodes)
        return None if self.shuffle else range(self.skip, self.skip + count)

    def build(self, episodes: int, rng: Generator) -> Bandit:
        table, (played, notes) = self.rows(), self.played(episodes)
        target, actions = self.target_of(table, played[-1] + 1), len(table.actions)
        probes = _probes(played, target.of, table, self.probes)
        order = rng.permutation(played) if self.shuffle else played

        def draw(rounds: Ints) -> Rounds:
            outcomes = table.outcomes[rows := order[rounds % len(order)]]
            rewards = (
                outcomes if outcomes.ndim == 2 else 1.0 * (outcomes[:, None] == np.arange(actions))
            )
            return Rounds(table.contexts(rows), rewards, target.allowed(rows))

        contexts = table.contexts(probes)
        return Bandit(actions, contexts, target.allowed(probes), draw, self.features, notes=notes)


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
