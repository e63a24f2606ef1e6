"""What a table and a log have in common: which rows are played, and each row's target."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from trs_cli.api import FeatureMap, Flags, Ints
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, counted
from trs_cli.worlds.table.rows import Rows, TableFile, action_number

Action = str | bool | int | float  # as it was typed; see `action_number`


class Target(NamedTuple):
    sets: Flags  # [sets, A]
    of: Ints  # [rows], each row's set

    def allowed(self, rows: Ints) -> Flags:
        return self.sets[self.of[rows]]


@dataclass(frozen=True, kw_only=True)
class Replay(TableFile):
    features: FeatureMap
    shuffle: bool
    repeat: bool
    probes: ranges.Probes
    target: Action | Annotated[list[Action], Field(min_length=1)] | None
    target_seed: ranges.Seed
    skip: Annotated[ranges.Whole, Field(ge=0)] = 0

    def default_episodes(self, usual: int) -> int:
        """The number of episodes that plays every row."""
        return max(self.playable(), usual) if self.repeat else self.playable()

    def playable(self) -> int:
        if self.skip >= (count := len(self.rows().numbers)):
            raise Refusal(f"environment.skip={self.skip}: {self.path} has {counted(count, 'row')}")
        return count - self.skip

    def played(self, episodes: int) -> tuple[Ints, list[str]]:
        """The rows that a trial plays, in the file's order, and the notes on them."""
        if episodes > (count := self.playable()) and not self.repeat:
            raise Refusal(
                f"episodes={episodes}: {self.path} has {counted(count, 'row')} to play; "
                f"set episodes={count}, or environment.repeat=true to go round again"
            )
        rows, notes = self.skip + np.arange(min(count, episodes)), [self.rows().note]
        if len(rows) < count + self.skip:
            notes.append(f"Rows {rows[0] + 1:,} to {rows[-1] + 1:,} of {self.path} are played.")
        return rows, notes

    def target_of(self, table: Rows, count: int) -> Target:
        """For the first `count` rows. By default it is greedy in random weights on the context."""
        if self.target is not None and self.target_column:
            raise Refusal("set environment.target or environment.target_column, not both")
        actions = np.arange(len(table.actions))
        if self.target is not None:
            names = self.target if isinstance(self.target, list) else [self.target]
            named = [action_number(name, table.actions, "environment.target") for name in names]
            return Target(np.isin(actions, named)[None], np.zeros(count, np.intp))
        sets = np.vstack([actions[:, None] == actions, actions >= 0])  # the last is ANY_ACTION's
        if table.approved is not None:
            return Target(sets, table.approved)
        rng = np.random.default_rng(self.target_seed)
        weights = rng.standard_normal((table.width + 1, len(actions)))
        parts = np.array_split(np.arange(count), count // 4096 + 1)
        greedy = [(table.contexts(part) @ weights[1:] + weights[0]).argmax(1) for part in parts]
        return Target(sets, np.concatenate(greedy))
