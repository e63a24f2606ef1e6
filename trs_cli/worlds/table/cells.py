"""What a column of text means: numbers, classes or times. Nothing ambiguous is guessed."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from trs_cli.core.interfaces import Floats, Ints
from trs_cli.core.messages import Refusal, say

Mark = Literal["point", "comma"]

_SPACES = " '\u00a0\u202f’"  # between thousands
_UNIT = r"([%$€£)]| \S{1,3})?"
_DECORATED = rf"[-+−(]?[$€£]? ?[-+−]?[.,]?\d[\d.,{_SPACES}]*([eE][-+]?\d+)?{_UNIT}|[-+]?[Ii]nf"
_DAYS = ["%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d-%b-", "%d %b ", "%d %B "]
_DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%y-%m-%d", "%b %d, %Y", "%B %d, %Y"),
    *(day_and_month + year for day_and_month in _DAYS for year in ("%Y", "%y")),
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


def looks_numeric(cells: pd.Series) -> bool:
    """Whether any cell is a number, even one with a unit: such a column is no list of classes."""
    return bool(cells.dropna().drop_duplicates().str.fullmatch(_DECORATED).any())


def decimal_mark(columns: Iterable[pd.Series]) -> Mark:
    """The comma, if some cell can be read with it alone. 1,500 and nothing else is ambiguous."""
    doubtful, point_is_needed = None, False
    for column in columns:
        cells = column.dropna().drop_duplicates()
        point, comma = _is_number(cells, "point"), _is_number(cells, "comma")
        if (comma & ~point).any():
            return "comma"
        point_is_needed |= (point & ~comma).any()
        if (either := point & cells.str.contains(",")).any():
            doubtful = _place(cells, either)
    if doubtful and not point_is_needed:
        raise Refusal(f"{doubtful}, which is ambiguous; set environment.decimal to comma or point")
    return "point"


def numbers(cells: pd.Series, mark: Mark) -> Floats:
    """NaN where a cell is missing."""
    if (wrong := ~_is_number(cells, mark) & cells.notna()).any():
        raise Refusal(
            f"{_place(cells, wrong)}, which is no number with a decimal {mark}; mend it, or see "
            "environment.categorical and environment.columns"
        )
    plain = cells.str.replace(f"[{_SPACES}+{',' if mark == 'point' else '.'}]", "", regex=True)
    plain = plain.str.replace(",", ".").str.replace("−", "-")
    values = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    if (huge := np.abs(values) > 1e150).any():
        raise Refusal(f"{_place(cells, huge)}, which is too large")
    return values


def classes(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's class, and the classes' names in order. Missing cells form the class ""."""
    codes, spellings = pd.factorize(cells.fillna(""))
    names = [class_name(spelling) for spelling in spellings]
    ordered = sorted(set(names), key=lambda name: (_value(name), name.casefold(), name))
    alike: dict[str, str] = {}
    for name in ordered:
        if (twin := alike.setdefault(name.casefold().rstrip("."), name)) != name:
            say(f"Column {cells.name} holds both {twin!r} and {name!r}; they count as two classes.")
    position = {name: i for i, name in enumerate(ordered)}
    return np.array([position[name] for name in names], np.int32)[codes], ordered


def class_name(spelling: str) -> str:
    """1, 1.0 and 1,0 are one class, and so are True and TRUE."""
    name = " ".join(unicodedata.normalize("NFKC", spelling).split())
    whole, _, decimals = name.replace(",", ".").partition(".")
    if whole.lstrip("-").isdecimal() and decimals in ("0", "00"):
        return whole
    return name.lower() if name.lower() in ("true", "false") else name


def time_order(cells: pd.Series, mark: Mark, time_format: str | None) -> Ints:
    """The rows from earliest to latest; equal times keep the file's order."""
    if time_format is None and _is_number(cells, mark).all():
        return np.argsort(numbers(cells, mark), kind="stable")
    codes, spellings = pd.factorize(cells)
    formats = [time_format] if time_format else ["ISO8601", *_formats(spellings[0])]
    try:
        readings = {
            f: pd.to_datetime(spellings, format=f, errors="coerce", utc=True) for f in formats
        }
    except ValueError as error:
        raise Refusal(f"environment.time_format={time_format}: {error}") from None
    orders = {
        name: np.argsort(times.asi8[codes], kind="stable")
        for name, times in readings.items()
        if not times.hasnans
    }
    if not orders:
        unread = min((times.isna() for times in readings.values()), key=np.sum)
        raise Refusal(
            f"{_place(cells, unread[codes])}, which is no time, or is written unlike the others; "
            "see environment.time_format"
        )
    first, *others = orders.values()
    if not all(np.array_equal(first, other) for other in others):
        choices = " or ".join(f"\"environment.time_format='{name}'\"" for name in orders)
        raise Refusal(f"the dates in column {cells.name} are ambiguous; set {choices}")
    return first


def _formats(example: str) -> Iterator[str]:
    for date, clock in product(_DATES, _CLOCKS):
        with suppress(ValueError):
            datetime.strptime(example, date + clock)
            yield date + clock


def _is_number(cells: pd.Series, mark: Mark) -> pd.Series:
    decimal, thousands = (r"\.", ",") if mark == "point" else (",", ".")
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    pattern = rf"[-+−]?({whole}({decimal}\d*)?|{decimal}\d+)([eE][-+]?\d+)?"
    return cells.str.fullmatch(pattern).fillna(False).astype(bool)


def _value(name: str) -> float:
    with suppress(ValueError):
        return float(np.nan_to_num(float(name.replace(",", "."))))
    return np.inf


def _place(cells: pd.Series, flags: object) -> str:
    at = int(np.argmax(np.asarray(flags)))
    return f"column {cells.name} holds {cells.iloc[at]!r:.40} in row {cells.index[at]:,}"
