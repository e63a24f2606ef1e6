"""Each row is a round: its features are the context, and its label or reward columns pay."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import Bandit, FeatureMap, Ints, Rounds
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

    def most_episodes(self) -> int | None:
        """A trial of the default length stops at the last row."""
        return None if self.repeat else len(self.rows().outcomes)

    def build(self, episodes: int, rng: Generator) -> Bandit:
        if self.target is not None and self.target_column:
            raise Refusal("set environment.target or environment.target_column, not both")
        table = self.rows()
        if episodes > (count := len(table.outcomes)) and not self.repeat:
            raise Refusal(
                f"episodes={episodes}: {self.path} has {counted(count, 'row')}; "
                f"set episodes={count}, or environment.repeat=true to go round again"
            )
        count = min(count, episodes)
        probes = rng.choice(count, min(count, self.probes), replace=False)
        order = rng.permutation(count) if self.shuffle else np.arange(count)
        targets = self._targets(table, count)

        def draw(rounds: Ints) -> Rounds:
            rows = order[rounds % count]
            return Rounds(table.contexts(rows), table.rewards(rows), targets[rows])

        actions, contexts = len(table.actions), table.contexts(probes)
        return Bandit(actions, contexts, targets[probes], draw, self.features, notes=[table.note])

    def _targets(self, table: Rows, count: int) -> Ints:
        """A drawn target is greedy in random weights on the context, as in the paper's bandit."""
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
