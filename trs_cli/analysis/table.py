"""What a command answers with, and how its numbers are rounded for reading."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from trs_cli.analysis.statistics import Interval
from trs_cli.store.metrics import METRICS

DIGITS = 3
UNDEFINED, MISSING, NONE = "undefined", "missing", "none"
HEADINGS = {name: metric.heading for name, metric in METRICS.items()}


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[dict[str, str]]  # each maps a column to its text
    notes: list[str] = field(default_factory=list)
    names: Mapping[str, str] = field(default_factory=dict)  # headings by column; "" hides one
    bold: Collection[tuple[int, str]] = ()  # cells, by row and column

    @property
    def headings(self) -> list[str]:
        return [self.names.get(column, column) for column in self._columns]

    @cached_property
    def body(self) -> list[list[str]]:
        return [[row.get(column, "") for column in self._columns] for row in self.rows]

    def is_bold(self, row: int, column: int) -> bool:
        return (row, self._columns[column]) in self.bold

    @property
    def numeric(self) -> list[bool]:
        """Which columns to align on the right."""
        return [
            all(
                cell[:1] in "0123456789+−-" or cell in (UNDEFINED, MISSING, NONE, "inf")
                for cell in column
            )
            for column in zip(*self.body, strict=True)
        ]

    @cached_property
    def _columns(self) -> list[str]:
        filled = (name for name in columns(self.rows) if any(row.get(name) for row in self.rows))
        return [name for name in filled if self.names.get(name) != ""]


@dataclass(frozen=True)
class Answer:
    records: list[dict[str, Any]]  # at full precision, for programs
    tables: list[Table]  # for people

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for table in self.tables for note in table.notes))


def columns(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def number(value: float, like: float | None = None, sign: str = "") -> str:
    """Format to three significant digits or a whole number, or to as many decimals as `like`."""
    if math.isnan(value):
        return UNDEFINED
    scale = float(f"{abs(value if like is None else like):.{DIGITS}g}")
    decimals = DIGITS - 1 - math.floor(math.log10(scale)) if 0 < scale < math.inf else 0
    style = f"{DIGITS}g" if decimals > 7 else f"{max(decimals, 0)}f"
    return f"{value:{sign if value else ''}z.{style}}".replace("-", "−")


def plus_minus(mean: float, deviation: float) -> str:
    if math.isnan(deviation):
        return number(mean)
    return f"{number(mean)} ± {number(deviation, like=mean)}"


def with_interval(found: Interval, sign: str = "") -> str:
    """Format as "value [low, high]". If the value is near 0, the interval sets the decimals."""
    if math.isnan(found.low):
        return number(found.value, sign=sign)
    ends = max(abs(found.low), abs(found.high))
    scale = ends if sign else max(abs(found.value), found.high - found.low)
    centre, low, high = (
        number(value, scale, sign) for value in (found.value, found.low, found.high)
    )
    return f"{centre} [{low}, {high}]"
