"""From columns of text to features, actions and rewards."""

from dataclasses import KW_ONLY, dataclass, fields
from threading import Lock
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from trs_cli.api import Floats, Ints
from trs_cli.core import fingerprint, ranges
from trs_cli.core.messages import Refusal, abridged, counted, say, suggestion
from trs_cli.worlds.table import cells
from trs_cli.worlds.table.file import read_table
from trs_cli.worlds.table.layout import Layout
from trs_cli.worlds.table.missing import Treatment, usable_rows

MOST_CLASSES = 100  # a text column with more is probably a name or a date


class Rows(NamedTuple):
    """The table in order of time. Classes become one-hot only as they are drawn."""

    numbers: Floats  # [rows, numeric columns]
    classes: list[tuple[Ints, int]]  # for each categorical column, its codes and their count
    actions: list[str]
    outcomes: Any  # the right action [rows], or rewards [rows, A]
    approved: Ints | None  # [rows]
    note: str  # how the file was read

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
    missing: Treatment
    encoding: str
    separator: str | None
    decimal: cells.Mark | None
    time_format: str | None
    _: KW_ONLY
    header: bool | Annotated[ranges.Whole, Field(ge=1, le=10_000)] = True
    missing_values: ranges.Names | None = None
    reward_range: Annotated[list[ranges.Number], Field(min_length=2, max_length=2)] | None = None

    def rows(self) -> Rows:
        if (self.label is None) == (not self.rewards):
            raise Refusal(
                "environment=table needs environment.label or environment.rewards, not both"
            )
        if self.reward_range and not (self.rewards and 0 < np.diff(self.reward_range)[0] < np.inf):
            raise Refusal(
                f"environment.reward_range={self.reward_range}: should be [lowest, highest] "
                "for the columns of environment.rewards"
            )
        stamps = [fingerprint.stamp(file) for file in (self.path, *self.path.rglob("*"))]
        key = repr([stamps, [getattr(self, field.name) for field in fields(TableFile)]])
        with _lock:
            if key not in _last_read:
                _last_read.clear()
                try:
                    _last_read[key] = self._read()
                except Refusal as refusal:
                    raise Refusal(f"{self.path}: {refusal}") from None
            return _last_read[key]

    def _read(self) -> Rows:
        layout = self._layout()
        table, found = read_table(self.path, layout)
        features = self._features(table, layout)
        size = len(table)
        table = usable_rows(table, layout, features, self.missing, self.missing_values)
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
        outcomes, actions = self._outcomes(table, mark)
        approved = _approved(table[self.target_column], actions) if self.target_column else None
        if (width := len(numeric) + sum(count for _, count in classes)) > ranges.MAX_CONTEXT_DIM:
            raise Refusal(
                f"gives {width:,} features, over the limit of {ranges.MAX_CONTEXT_DIM}; "
                "choose fewer with environment.columns, or shorten the lists"
            )

        dropped = size - len(table)
        uses = {"numbers": numeric, "classes": categorical, "actions": actions}
        parts = [counted(len(table), "row") + (f" ({dropped:,} dropped)" if dropped else "")]
        parts += [] if features else ["no context"]
        parts += [f"{use}: {abridged(names)}" for use, names in uses.items() if names]
        parts += [f"rewards rescaled from {self.reward_range}"] if self.reward_range else []
        say(note := f"{self.path} ({found}): {'; '.join(parts)}")
        return Rows(numbers, classes, actions, outcomes, approved, note)

    def _layout(self) -> Layout:
        rewards, columns = self.rewards or [], self.columns or []
        if answers := {self.label, *rewards} & {*columns}:
            raise Refusal(f"column {answers.pop()} holds the rewards, and cannot be a feature too")
        roles = [*filter(None, [self.label, self.time, self.target_column]), *rewards]
        form = self.encoding, self.separator, self.header, self.missing, self.label
        return Layout(roles, [*roles, *columns, *self.categorical], not columns, *form)

    def _features(self, table: pd.DataFrame, layout: Layout) -> list[str]:
        """By name; the elements of a list stay in their own order."""
        unused = {*(layout.roles if layout.others else layout.named)} - {*(self.columns or [])}
        lists = {name: name.rpartition("[")[0] for name in table.select_dtypes(float)}
        return sorted(table.columns.difference(unused, sort=False), key=lambda n: lists.get(n, n))

    def _outcomes(self, table: pd.DataFrame, mark: cells.Mark) -> tuple[Any, list[str]]:
        if self.rewards:
            actions = self.rewards
            outcomes: Any = np.column_stack([self._rewards(table[n], mark) for n in actions])
        else:
            outcomes, actions = cells.classes(table[self.label])
        if not 2 <= (count := len(actions)) <= ranges.MAX_ACTIONS:
            raise Refusal(f"gives {counted(count, 'action')}, not 2 to {ranges.MAX_ACTIONS:,}")
        return outcomes, actions

    def _scaled(self, values: Floats) -> Floats:
        known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        mean = np.clip(known.mean(), known.min(), known.max())  # a constant's, despite rounding
        values = np.where(np.isnan(values), mean, values)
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

    def _rewards(self, column: pd.Series, mark: cells.Mark) -> Floats:
        values, (low, high) = cells.numbers(column, mark), self.reward_range or (0, 1)
        if (outside := (values < low) | (values > high)).any():
            raise Refusal(
                f"{cells.place(column, outside)}, outside [{low:g}, {high:g}]; give the scale "
                "to rescale from, as in environment.reward_range=[1,5]"
            )
        return (values - low) / (high - low)


def _approved(column: pd.Series, actions: list[str]) -> Ints:
    codes, names = cells.classes(column)
    origin = f"column {column.name}"
    return np.array([action_number(name, actions, origin) for name in names])[codes]


def action_number(name: str, actions: list[str], origin: str) -> int:
    known = [cells.meaning(action) for action in actions]
    if cells.meaning(name) not in known:
        raise Refusal(f"{origin} names {name}, which is no action; {suggestion(name, actions)}")
    return known.index(cells.meaning(name))
