"""What a column of text means: numbers, classes or times. Nothing ambiguous is guessed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from trs_cli.api import Floats, Ints
from trs_cli.core.messages import Refusal, say

Mark = Literal["point", "comma"]

_SPACES = " '\u00a0\u202f’"  # between thousands
_UNIT = r"([%$€£)]| \S{1,3})?"
_DECORATED = rf"[-+−(]?[$€£]? ?[-+−]?[.,]?\d[\d.,{_SPACES}]*([eE][-+]?\d+)?{_UNIT}|[-+]?[Ii]nf"
_DIGITS = r"[-+−]?((\d+|[1-9]\d{0,2}([%s]\d{3})+)([%s]\d*)?|[%s]\d+)([eE][-+]?\d+)?"
_NUMBER = {
    "point": _DIGITS % ("," + _SPACES, ".", "."),
    "comma": _DIGITS % ("." + _SPACES, ",", ","),
}
_WHOLE = r"[-+]?(0|[1-9]\d*)(\.0*|,00?)?"  # 007 is a code; 1,000 is unclear
_DATE_OR_NUMBER = r"\d\d?\.?(\d\d)?(19|20)\d\d|(19|20)\d\d\.\d\d?|\d\d\.\d\d|\d{5,6}"
_ZONED = r".*[T ]\d\d[:.\d]* ?(Z|UTC|[-+]\d\d:?(\d\d)?)"
_DAYS = ["%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d-%b-", "%d %b ", "%d %B "]
_DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%y-%m-%d", "%b %d, %Y", "%B %d, %Y"),
    *(day_and_month + year for day_and_month in _DAYS for year in ("%Y", "%y")),
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_CLOCKS += [f"{clock} %z" for clock in _CLOCKS[1:]]
_NUMERIC_DATES = ["%m.%Y", "%Y.%m", "%d.%m", "%m.%y", "%m%Y", "%d%m%Y", "%m%d%Y"]
_NUMERIC_DATES += ["%d%m%y", "%m%d%y"]


def place(cells: pd.Series, flags: Any) -> str:
    """The first flagged cell, for a message."""
    line = cells.index[np.asarray(flags)].min()
    return f"column {cells.name} holds {str(cells[line])!r:.40} in {cells.index.name} {line:,}"


def looks_numeric(cells: pd.Series) -> bool:
    """Whether any cell is a number, even one with a unit: such a column is no list of classes."""
    return cells.dtype == float or _match(cells.drop_duplicates(), _DECORATED).any()


def decimal_mark(columns: Iterable[pd.Series], pointed: bool) -> Mark:
    """The decimal mark. Refuses a 1.250 that neither other cells nor the file's format explain."""
    seen: dict[str, str] = {}  # where each kind of number first stands
    for cells in (column.drop_duplicates() for column in columns if column.dtype != float):
        point, comma = _match(cells, _NUMBER["point"]), _match(cells, _NUMBER["comma"])
        dotted, either = _match(cells, r".*\..*"), point & comma & _match(cells, ".*[.,].*")
        odd = _match(cells, ".*0") & _match(cells, r"-?\d+").any()  # nothing writes 1.500 and 999
        kinds = {"0.5": point & ~comma, "0,5": comma & ~point, "1.250,5": comma & ~point & dotted}
        kinds |= {"1.250": either & dotted, "unclear": either & (~dotted | odd | (not pointed))}
        seen = {kind: place(cells, flags) for kind, flags in kinds.items() if flags.any()} | seen
    doubt, proof = ("1.250", "1.250,5") if "0,5" in seen else ("unclear", "0.5")
    if doubt in seen and proof not in seen:
        raise Refusal(f"{seen[doubt]}, which is ambiguous; set environment.decimal=comma or point")
    return "comma" if "0,5" in seen else "point"


def numbers(cells: pd.Series, mark: Mark) -> Floats:
    """A column as floats, with NaN where a cell is missing."""
    values = cells if cells.dtype == float else _as_python(cells, mark).astype("float64[pyarrow]")
    values = values.to_numpy(float, na_value=np.nan)
    if (huge := np.abs(values) > 1e150).any():
        raise Refusal(f"{place(cells, huge)}, which is too large")
    return values


def classes(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's class, and the classes' names in order. Missing cells form the class ""."""
    codes, spellings = pd.factorize(cells.astype("string[pyarrow]").fillna(""))
    shortest = {meaning(each): each for each in sorted(spellings, key=len)[::-1]}
    names = [key if isinstance(key, str) else spelling for key, spelling in shortest.items()]
    value = {name: pd.to_numeric(name.replace(",", "."), errors="coerce") for name in names}
    ordered = sorted(names, key=lambda n: (np.fmin(value[n], np.inf), n.casefold(), n))
    alike: dict[str, str] = {}
    for name in ordered:
        if (twin := alike.setdefault(re.sub(r'^0+\B|[."]+$', "", name.casefold()), name)) != name:
            say(f"Column {cells.name} holds both {twin!r} and {name!r}; they count as two classes.")
    position = {meaning(name): i for i, name in enumerate(ordered)}
    return np.array([position[meaning(each)] for each in spellings], np.int32)[codes], ordered


def meaning(spelling: str) -> str | Decimal:
    """A key under which 1, +1 and 1.0 are one class, and so are True and TRUE."""
    name = " ".join(unicodedata.normalize("NFKC", spelling).split())
    if re.fullmatch(_WHOLE, name):
        return Decimal(name.replace(",", "."))
    return name.lower() if name.lower() in ("true", "false") else name


def time_order(cells: pd.Series, mark: Mark, time_format: str | None) -> Ints:
    """The rows from earliest to latest; equal times keep the file's order."""
    codes, distinct = pd.factorize(cells)[0], cells.drop_duplicates()
    zoned = _match(distinct, _ZONED)
    if zoned.any() and not zoned.all() and not time_format:
        raise Refusal(
            f"{place(distinct, ~zoned)}, with no time zone, where others have one; "
            "environment.time_format=ISO8601 reads such times as UTC"
        )
    formats = [time_format] if time_format else list(_formats(distinct, mark))
    try:
        readings = {name: _times(distinct, mark, name) for name in formats}
    except ValueError as error:
        raise Refusal(f"environment.time_format={time_format}: {error}") from None
    orders = {
        name: np.argsort(pd.factorize(times, sort=True)[0][codes], kind="stable")
        for name, times in readings.items()
        if not pd.isna(times).any()
    }
    if not orders:
        raise Refusal(
            f"{place(distinct, min(map(pd.isna, readings.values()), key=np.sum))}, which is no "
            "time, or is written unlike the others; see environment.time_format"
        )
    first, *others = orders.values()
    if not all(np.array_equal(first, other) for other in others):
        choices = " or ".join(f"\"environment.time_format='{name}'\"" for name in orders)
        raise Refusal(f"the dates in column {cells.name} are ambiguous; set {choices}")
    return first


def _formats(cells: pd.Series, mark: Mark) -> Iterator[str]:
    numeric = _match(cells, _NUMBER[mark]).all()
    yield "number" if numeric else "ISO8601"
    if _match(cells, _DATE_OR_NUMBER).all() and not _match(cells, r"[3-9]\d{4}").all():
        yield from _NUMERIC_DATES  # but a spreadsheet's count of days has five digits
    written = map("".join, product([] if numeric else _DATES, _CLOCKS))
    yield from (each for each in written if _times(cells[:1], mark, each).notna().all())


def _times(distinct: pd.Series, mark: Mark, time_format: str) -> Any:
    if "%d" in time_format and "%y" not in time_format.lower():  # Python 3.15 asks for a year
        distinct, time_format = distinct + ";2000", time_format + ";%Y"  # one with 29 February
    if time_format != "number":
        read = partial(pd.to_datetime, format=time_format, errors="coerce", utc=True)
        if time_format == "ISO8601":
            distinct = distinct.str.replace(" ?UTC$", "Z", regex=True)
        # Apart, since pandas 2 gives a time without a zone that of the time before it.
        return distinct.groupby(_match(distinct, _ZONED), group_keys=False).apply(read)[
            distinct.index
        ]
    values = pd.Series(numbers(distinct, mark))  # which may have lost the nanoseconds
    return values if values.is_unique else np.array([*map(Decimal, _as_python(distinct, mark))])


def _as_python(cells: pd.Series, mark: Mark) -> pd.Series:
    if (wrong := ~_match(cells, _NUMBER[mark]) & cells.notna()).any():
        raise Refusal(
            f"{place(cells, wrong)}, which is no number with a decimal {mark}; write it with no "
            "unit, or for a feature see environment.categorical and environment.columns"
        )
    ungrouped = cells.str.replace(f"[{_SPACES}+{',' if mark == 'point' else '.'}]", "", regex=True)
    return ungrouped.str.replace(",", ".").str.replace("−", "-")


def _match(cells: pd.Series, pattern: str) -> Any:
    """Which cells match in full. Without brackets, pandas 2 anchors only the outer alternatives."""
    return cells.str.fullmatch(f"({pattern})").fillna(False).to_numpy(bool)
