"""From columns of text to features, actions and rewards."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from trs_cli.api import ANY_ACTION, Floats, Ints
from trs_cli.core import fingerprint, ranges, sharing
from trs_cli.core.messages import Refusal, abridged, counted, say, suggestion
from trs_cli.worlds.table import cells
from trs_cli.worlds.table.file import read_table
from trs_cli.worlds.table.layout import ANY, Layout, check_features

MOST_CLASSES = 100  # a text column with more is probably a name or a date
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]
_YES_NO = {"(?i)^(true|t|yes|y|wahr|vrai)$": "1", "(?i)^(false|f|no?|falsch|faux)$": "0"}


class Rows(NamedTuple):
    """The table in order of time. Classes become one-hot only as they are drawn."""

    numbers: Floats  # [rows, numeric columns]
    classes: list[tuple[Ints, int]]  # for each categorical column, its codes and their count
    actions: list[str]
    outcomes: Any  # [rows, ...], as the kind of file has them
    approved: Ints | None  # [rows], the actions in `target_column`, or ANY_ACTION
    note: str  # how the file was read
    key: str  # differs when the file or its reading does

    def contexts(self, rows: Ints) -> Floats:
        one_hot = (codes[rows, None] == np.arange(count) for codes, count in self.classes)
        return np.hstack([self.numbers[rows], *one_hot])

    @property
    def width(self) -> int:
        return self.numbers.shape[1] + sum(count for _, count in self.classes)


_lock, _last_read = Lock(), dict[type, Rows]()  # a sweep reads each of its files once


class TableFile(Layout):
    """Each kind of file says which columns hold its outcomes, and reads them."""

    @property
    def reading(self) -> list[object]:
        """The settings that decide how the file is read."""
        layout = [getattr(self, field.name) for field in fields(Layout)]
        return [layout, self.action_column, self.number_columns]

    def rows(self) -> Rows:
        stamps = [(file, fingerprint.stamp(file)) for file in fingerprint.files(self.path)]
        key, kind = repr([stamps, self.reading]), type(self)
        with _lock:
            if kind not in _last_read or _last_read[kind].key != key:
                _last_read.pop(kind, None)
                try:
                    _last_read[kind] = self._read(key)
                except Refusal as refusal:
                    raise Refusal(f"{self.path}: {refusal}") from None
            return _last_read[kind]

    def outcomes(self, table: pd.DataFrame, mark: cells.Mark) -> tuple[Any, list[str]]:
        """Each row's outcome, and the names of the actions."""
        return cells.classes(table[self.action_column])

    def usable(self, table: pd.DataFrame, features: list[str]) -> pd.DataFrame:
        """The rows that this kind of file uses. It may refuse a feature."""
        return table

    def rewards_in(self, column: pd.Series, mark: cells.Mark) -> Floats:
        values, (worst, best) = cells.numbers(column, mark), self.reward_range or (0, 1)
        low, high = sorted([worst, best])
        if (outside := (values < low) | (values > high)).any():
            cure = "give the worst and the best, as in environment.reward_range=[1,5]"
            raise Refusal(f"{cells.place(column, outside)}, outside [{low:g}, {high:g}]; {cure}")
        return np.abs((values - worst) / (best - worst))

    def _read(self, key: str) -> Rows:
        worst, best = self.reward_range or (0, 1)
        if not 0 < abs(best - worst) < np.inf or (self.reward_range and not self.number_columns):
            wanted = "[worst, best] for the columns of rewards"
            raise Refusal(f"environment.reward_range={self.reward_range} should be {wanted}")
        if answers := {*self.outcome_columns} & {*self.listed_columns}:
            raise Refusal(f"column {answers.pop()} holds an outcome, and cannot be a feature too")
        table, found, pointed = read_table(self.path, self)
        unused = {*(self.roles if self.takes_unused_columns else self.named)}
        features = [name for name in table if name not in unused or name in self.listed_columns]
        table = self.usable(table, features)
        size, table = len(table), self._complete(table, features)
        free = [name for name in features if name not in self.categorical]
        numeric = [name for name in free if cells.looks_numeric(table[name])]
        categorical = [name for name in features if name not in numeric]
        table = table.assign(**{name: _yes_as_1(table[name]) for name in self.number_columns})
        measured = filter(None, [*numeric, *self.number_columns, self.time])
        mark = self.decimal or cells.decimal_mark((table[name] for name in measured), pointed)
        if self.time:
            table = table.iloc[cells.time_order(table[self.time], mark, self.time_format)]

        numbers = np.empty((len(table), len(numeric)))
        for i, name in enumerate(numeric):
            numbers[:, i] = self._scaled(cells.numbers(table[name], mark))
        classes = [self._categories(table[name]) for name in categorical]
        outcomes, actions = self.outcomes(table, mark)
        if not 2 <= (count := len(actions)) <= ranges.MAX_ACTIONS:
            raise Refusal(f"gives {counted(count, 'action')}, not 2 to {ranges.MAX_ACTIONS:,}")
        approved = None
        if self.target_column:
            codes, names = cells.classes(table[self.target_column])
            origin = f"column {self.target_column}"
            stars = {ANY} - {*actions}
            asked = [ANY_ACTION if n in stars else action_number(n, actions, origin) for n in names]
            approved = np.array(asked)[codes]
        check_features(len(numeric) + sum(count for _, count in classes))

        dropped = size - len(table)
        uses = {"numbers": numeric, "classes": categorical, "actions": actions}
        parts = [counted(len(table), "row") + (f" ({dropped:,} dropped)" if dropped else "")]
        parts += [] if features else ["no context"]
        parts += [f"{use}: {abridged(names)}" for use, names in uses.items() if names]
        parts += [f"rewards rescaled from {self.reward_range}"] if self.reward_range else []
        note = f"{self.path} ({found}): {'; '.join(parts)}"
        sharing.once([key, note], partial(say, note))  # each worker reads the file for itself
        return Rows(numbers, classes, actions, outcomes, approved, note, key)

    def _complete(self, table: pd.DataFrame, features: list[str]) -> pd.DataFrame:
        """The usable rows. Only a missing feature can be filled in, not a label, reward or time."""
        marks = ["", *(MISSING if self.missing_values is None else self.missing_values)]
        empty = table.isna() | table.isin(marks)
        if codes := [float(c) for c in map(cells.meaning, marks) if not isinstance(c, str)]:
            empty |= table.apply(pd.to_numeric, errors="coerce").isin(codes)  # -999.0 is -999
        blank = empty.all(axis=1) & self.takes_unused_columns
        needed = [*dict.fromkeys(self.roles + ([] if self.missing == "fill" else features))]
        incomplete = empty[needed].any(axis=1)
        if self.missing == "refuse" and (faulty := incomplete & ~blank).any():
            name = empty.loc[faulty.idxmax(), needed].idxmax()
            cure = "set environment.missing to drop or fill"
            if name in self.number_columns:
                cure = "write 0 there if it means no reward, or else set environment.missing=drop"
            raise Refusal(
                f"{cells.place(table[name], faulty)}, which counts as missing "
                f"({counted(faulty.sum(), 'incomplete row')} in all); {cure}, "
                "or list the marks of a missing value in environment.missing_values"
            )
        if incomplete.all():
            raise Refusal("has no complete row")
        return table.mask(empty)[~incomplete]

    def _scaled(self, values: Floats) -> Floats:
        known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        mean = np.clip(known.mean(), known.min(), known.max())  # exact for a constant column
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


def _yes_as_1(column: pd.Series) -> pd.Series:
    """A column of numbers is recognised by its distinct cells, which is far quicker."""
    if column.drop_duplicates().str.fullmatch(r"\D+").any():
        return column.replace(_YES_NO, regex=True)
    return column


def action_number(name: str | float, actions: list[str], origin: str) -> int:
    """A name that was typed without quotes may have become a number: 2.10 is 2.1, and 1_1 is 11."""
    known, wanted = list(map(cells.meaning, actions)), cells.meaning(str(name))
    others = [] if isinstance(name, str) else [a for a in actions if cells.meaning(a) != wanted]
    if twins := [action for action in others if name in _as_numbers(action)]:
        raise Refusal(
            f"{origin}={name} may be the action {twins[0]}, read as a number; quote the one that "
            f"you mean, as in \"{origin}='{twins[0]}'\""
        )
    if wanted not in known:
        quoted = [f'"{action}"' if "," in action else action for action in actions]
        advice = "; type a name that holds a comma in quotes" if quoted != actions else ""
        raise Refusal(
            f"{origin} names {name}, which is no action; {suggestion(str(name), quoted)}{advice}"
        )
    return known.index(wanted)


def _as_numbers(text: str) -> Iterator[object]:
    """What the command line and a YAML file would make of it."""
    for read in (float, yaml.safe_load):
        with suppress(ValueError, yaml.YAMLError):
            yield read(text)
