"""From columns of text to features, actions and rewards."""

from dataclasses import dataclass
from threading import Lock
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from trs_cli.core import ranges
from trs_cli.core.interfaces import Floats, Ints
from trs_cli.core.messages import Refusal, abridged, counted, say, suggestion
from trs_cli.worlds.table import cells
from trs_cli.worlds.table.file import read_table

MOST_CLASSES = 100  # a text column with more is probably a name or a date


class Rows(NamedTuple):
    """The table in order of time. Classes become one-hot only as they are drawn."""

    numbers: Floats  # [rows, numeric columns]
    classes: list[tuple[Ints, int]]  # for each categorical column, its codes and their count
    actions: list[str]
    outcomes: Any  # the right action [rows], or rewards [rows, A]
    approved: Ints | None  # [rows]

    def contexts(self, rows: Ints) -> Floats:
        one_hot = (codes[rows, None] == np.arange(count) for codes, count in self.classes)
        return np.hstack([self.numbers[rows], *one_hot])

    def rewards(self, rows: Ints) -> Floats:
        own = self.outcomes[rows]
        return own if own.ndim == 2 else 1.0 * (own[:, None] == np.arange(len(self.actions)))


_lock, _last_read = Lock(), dict[str, Rows]()  # a sweep reads its table once


@dataclass(frozen=True)
class TableFile:
    """The settings that say how to read the file."""

    path: ranges.DataFile
    label: ranges.Name | None
    rewards: ranges.Names | None
    columns: ranges.Names | None
    categorical: ranges.Names
    time: ranges.Name | None
    target_column: ranges.Name | None
    scaling: Literal["standard", "minmax", "none"]
    missing: Literal["refuse", "drop", "fill"]
    encoding: str
    separator: str | None
    decimal: cells.Mark | None
    time_format: str | None

    def rows(self) -> Rows:
        if (self.label is None) == (not self.rewards):
            raise Refusal(
                "environment=table needs environment.label or environment.rewards, not both"
            )
        status, own = self.path.stat(), [getattr(self, name) for name in TableFile.__annotations__]
        key = repr([status.st_ino, status.st_ctime_ns, status.st_size, own])
        with _lock:
            if key not in _last_read:
                _last_read.clear()
                try:
                    _last_read[key] = self._read()
                except Refusal as refusal:
                    raise Refusal(f"{self.path}: {refusal}") from None
            return _last_read[key]

    def _read(self) -> Rows:
        roles = [*filter(None, [self.label, self.time, self.target_column]), *(self.rewards or [])]
        needed = [*roles, *(self.columns or []), *self.categorical]
        table = read_table(self.path, self.encoding, self.separator, needed)
        features = sorted(self.columns or set(table) - set(roles))
        if answers := [name for name in features if name in (self.label, *(self.rewards or []))]:
            raise Refusal(f"column {answers[0]} holds the rewards, and cannot be a feature too")
        if not features:
            raise Refusal("has no column left for features")
        table = self._complete(table, roles, features)
        numeric = [
            n for n in features if n not in self.categorical and cells.looks_numeric(table[n])
        ]
        categorical = [name for name in features if name not in numeric]
        mark = self.decimal or cells.decimal_mark(
            table[name] for name in filter(None, [*numeric, *(self.rewards or []), self.time])
        )
        if self.time:
            table = table.iloc[cells.time_order(table[self.time], mark, self.time_format)]

        numbers = np.empty((len(table), len(numeric)))
        for i, name in enumerate(numeric):
            numbers[:, i] = self._scaled(cells.numbers(table[name], mark))
        classes = [self._categories(table[name]) for name in categorical]
        if self.rewards:
            actions = self.rewards
            outcomes: Any = np.column_stack([_rewards(table[name], mark) for name in actions])
        else:
            outcomes, actions = cells.classes(table[self.label])
        if not 2 <= len(actions) <= ranges.MAX_ACTIONS:
            raise Refusal(
                f"gives {counted(len(actions), 'action')}, not 2 to {ranges.MAX_ACTIONS:,}"
            )
        approved = None
        if self.target_column:
            codes, names = cells.classes(table[self.target_column])
            origin = f"column {self.target_column}"
            approved = np.array([action_number(name, actions, origin) for name in names])[codes]
        uses = {"numbers": numeric, "classes": categorical, "actions": actions}
        parts = (f"{use}: {abridged(names)}" for use, names in uses.items() if names)
        say(f"{self.path}: {counted(len(table), 'row')}; {'; '.join(parts)}")
        return Rows(numbers, classes, actions, outcomes, approved)

    def _complete(self, table: pd.DataFrame, roles: list[str], features: list[str]) -> pd.DataFrame:
        """Only features can be filled in; a row without a label, reward or time is dropped."""
        empty = table[
            roles if self.missing == "fill" else [*dict.fromkeys(roles + features)]
        ].isna()
        incomplete = empty.any(axis=1)
        if incomplete.any() and self.missing == "refuse":
            row = incomplete.idxmax()
            raise Refusal(
                f"column {empty.loc[row].idxmax()} has no value in row {row:,} "
                f"({counted(incomplete.sum(), 'incomplete row')} in all); "
                "set environment.missing to drop or fill"
            )
        if incomplete.all():
            raise Refusal("has no complete row")
        if incomplete.any():
            say(f"{self.path}: dropped {counted(incomplete.sum(), 'incomplete row')}.")
            return table[~incomplete]
        return table

    def _scaled(self, values: Floats) -> Floats:
        values = np.where(np.isnan(values), np.nanmean(values), values)
        if self.scaling == "none":
            return values
        if not (span := np.ptp(values)):
            return np.zeros(len(values))
        if self.scaling == "minmax":
            return (values - values.min()) / span
        return (values - values.mean()) / values.std()

    def _categories(self, column: pd.Series) -> tuple[Ints, int]:
        most = ranges.MAX_CONTEXT_DIM if column.name in self.categorical else MOST_CLASSES
        if (count := column.nunique()) > most:
            raise Refusal(
                f"column {column.name} has {count:,} different values, over the limit of {most}; "
                "choose the features with environment.columns, or name it as environment.time"
            )
        codes, names = cells.classes(column)
        return codes, len(names)


def _rewards(column: pd.Series, mark: cells.Mark) -> Floats:
    values = cells.numbers(column, mark)
    if (outside := (values < 0) | (values > 1)).any():
        row = column.index[outside].min()
        raise Refusal(f"column {column.name} holds {column[row]} in row {row:,}, outside [0, 1]")
    return values


def action_number(name: str, actions: list[str], origin: str) -> int:
    known = [cells.class_name(action) for action in actions]
    if cells.class_name(name) not in known:
        raise Refusal(f"{origin} names {name}, which is no action; {suggestion(name, actions)}")
    return known.index(cells.class_name(name))
