"""Reading a log, with one action and one reward in each row, and its table of items."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trs_cli.api import Floats, Ints
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal
from trs_cli.worlds.table import cells
from trs_cli.worlds.table.replay import Replay
from trs_cli.worlds.table.rows import TableFile

_PROPENSITY = r"(?i).*propensit.*|p_?score|((action|logging)[_ .]?)?prob(ability)?"
SAMPLE = 10_000  # rows, which show at once that most columns give nothing away
FEWEST_REPEATS = 5  # of each value, on average, for a column's following it to be no accident


class Decisions(NamedTuple):
    actions: Ints  # [rows]
    rewards: Floats  # [rows], in [0, 1]
    propensities: Floats | None  # [rows]


@dataclass(frozen=True, kw_only=True)
class LogFile(Replay):
    action: ranges.Name
    reward: ranges.Name
    propensity: ranges.Name | None

    def __post_init__(self) -> None:
        if len({*self.outcome_columns}) < len(self.outcome_columns):
            raise Refusal("environment.action, reward and propensity should name different columns")

    @property
    def action_column(self) -> str:
        return self.action

    @property
    def number_columns(self) -> list[str]:
        return [*filter(None, [self.reward, self.propensity])]

    def outcomes(self, table: pd.DataFrame, mark: cells.Mark) -> tuple[Decisions, list[str]]:
        (actions, names), chances = cells.classes(table[self.action]), None
        if self.propensity:
            chances = cells.numbers(column := table[self.propensity], mark)
            if (outside := (chances <= 0) | (chances > 1)).any():
                raise Refusal(f"{cells.place(column, outside)}; a propensity lies in (0, 1]")
        return Decisions(actions, self.rewards_in(table[self.reward], mark), chances), names

    def leaks(self, table: pd.DataFrame, features: list[str]) -> list[str]:
        """A model could not tell what another action would earn, if the context showed this one."""
        sample = table[:: max(1, len(table) // SAMPLE)]

        def gives_away(name: str) -> bool:
            named = re.fullmatch(_PROPENSITY, name) and not self.columns
            copied = any(_is_copy(sample[name], sample[other]) for other in self.number_columns)
            follows = any(
                all(_follows(own[name], own[other]) for own in (sample, table))
                for other in (self.action, self.reward)
            )
            return bool(named or copied or (follows and table[name].nunique() > 1))

        return list(filter(gives_away, features))


@dataclass(frozen=True, kw_only=True)
class ItemsFile(TableFile):
    action: str

    most_actions = ranges.MAX_NUMBERS  # the log may use few of them

    @property
    def action_column(self) -> str:
        return self.action

    def outcomes(self, table: pd.DataFrame, mark: cells.Mark) -> tuple[Any, list[str]]:
        codes, names = cells.classes(column := table[self.action])
        if (again := pd.Series(codes).duplicated()).any():
            raise Refusal(f"{cells.place(column, again)} for a second time; an item has one row")
        return codes, names

    def features_of(self, actions: list[str]) -> Floats:
        """[A, k], without the features in which these actions are all alike."""
        items = self.rows()
        names = (items.actions[code] for code in items.outcomes)
        row_of = {cells.meaning(name): row for row, name in enumerate(names)}
        if absent := [name for name in actions if cells.meaning(name) not in row_of]:
            others = f", nor for {len(absent) - 1:,} more" * (len(absent) > 1)
            raise Refusal(f"{self.path}: has no row for the action {absent[0]}{others}")
        features = items.contexts(np.array([row_of[cells.meaning(name)] for name in actions]))
        if not (varies := np.ptp(features, axis=0) > 0).any():
            raise Refusal(f"{self.path}: has no feature that tells the actions apart")
        return features[:, varies]


def _follows(column: pd.Series, outcome: pd.Series) -> bool:
    """Whether a column is a function of an outcome whose values recur."""
    values = pd.DataFrame({"own": column, "outcome": outcome}).drop_duplicates()["outcome"]
    return values.is_unique and FEWEST_REPEATS * len(values) <= len(column)


def _is_copy(column: pd.Series, outcome: pd.Series) -> bool:
    """Whether a column holds an outcome's numbers, in any units."""
    pair = pd.DataFrame({"own": column, "outcome": outcome})
    numbers = pair.apply(pd.to_numeric, errors="coerce").astype(float)
    return bool(column.equals(outcome) or abs(numbers.corr().iat[0, 1]) > 0.9999)
