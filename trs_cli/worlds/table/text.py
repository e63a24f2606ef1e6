"""From delimited text to named columns. A line that does not fit the header is refused."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, product
from operator import eq
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trs_cli.core.messages import Refusal, say
from trs_cli.worlds.table.layout import Layout, as_text

TITLE_LINES = 100  # the header is looked for among so many
Record = tuple[int, list[str]]  # the line on which it begins, and its cells
_NUMBER = r"[-+]?[.,]?\d[\d.,]*"
_ADVICE = "\nTo name the header's line, set environment.header; or to false, if there is none."
_ROW = pa.struct({"line": pa.int64(), "cells": pa.list_(pa.string())})


class Split(NamedTuple):
    """A line that may be the header."""

    line: int
    separator: str
    names: list[str]
    fits: bool  # whether the next row is as wide


def read_text(lines: Iterator[str], layout: Layout) -> tuple[pd.DataFrame, str]:
    top = list(islice(lines, TITLE_LINES + layout.header))
    if any(line.lower().startswith("@relation") for line in top):
        raise Refusal("is ARFF; delete its lines down to @data, and set environment.header=false")
    start, separator, names, _ = split = _header(top, layout)
    positions = layout.positions(names, _ADVICE)
    if layout.header is True and _has_numbers(names):
        say(f"Line {start} is read as the header, though it holds numbers{_ADVICE}")
    fitted = _fitted(_records(chain(top[start - 1 :], lines), start, separator), split, layout)
    batches = iter(lambda: list(islice(fitted, 500)), [])  # small, to spare the garbage collector
    numbers, rows = pa.chunked_array((pa.array(b, _ROW) for b in batches), _ROW).flatten()
    columns = {name: as_text(pc.list_element(rows, at)) for name, at in positions.items()}
    table = pd.DataFrame(columns, pd.Index(numbers.to_numpy(), name="line"))
    _check_one_table(table)
    found = f"header on line {start}" if layout.header else "no header"
    unnamed = ", columns without a name left out" if "" in names else ""
    return table, f"{found}, separator {separator!r}{unnamed}"


def _header(top: list[str], layout: Layout) -> Split:
    """The first line that holds the named columns and that the next line fits."""
    if not (filled := [number for number, line in enumerate(top, 1) if line.strip("\t;|, \n")]):
        raise Refusal("is empty")
    starts = filled if layout.header is True else [layout.header or filled[0]]
    if not (splits := list(_splits(top, starts, layout))):
        raise Refusal(
            f"line {starts[0]} does not split into columns; look for an unclosed quote, "
            "or set environment.separator, environment.header or environment.encoding"
        )
    named = {name.casefold() for name in layout.named}
    best = max(splits, key=lambda s: (len(named & set(map(str.casefold, s.names))), s.fits))
    alike = [s for s in splits if (s.separator, len(s.names)) == (best.separator, len(best.names))]
    # A line of numbers, or of words that recur in their columns, is a row that holds a name.
    recurs = any(any(map(eq, s.names, best.names)) for s in alike if s != best and all(best.names))
    return alike[0] if recurs or _has_numbers(best.names) else best


def _splits(top: list[str], starts: list[int], layout: Layout) -> Iterator[Split]:
    separators = [layout.separator.replace(r"\t", "\t")] if layout.separator else "\t;|,"
    for start, separator in product(starts, separators):
        records, first, below = _records(top[start - 1 :], start, separator), [], []
        with suppress(Refusal, StopIteration):  # a title need not be CSV
            first = next(records)[1]
            below = next(cells for _, cells in records if _width(cells))
        names = first[: _width(first)] if layout.header else map(str, range(len(first)))
        if sum(map(bool, cells := [name.strip() for name in names])) > 1:
            yield Split(start, separator, cells, _width(below) <= len(cells) <= len(below))


def _records(lines: Iterable[str], first: int, separator: str) -> Iterator[Record]:
    standard = (_standard(line, separator) for line in lines)
    delimiter = separator if len(separator) == 1 else "\x1f"
    csv.field_size_limit(2**24)
    reader = csv.reader(
        standard, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True
    )
    line, swallows = first, {}
    try:
        for cells in reader:
            yield line, cells
            if (after := first + reader.line_num) > line + 1:  # a quoted cell holds line breaks
                parts = delimiter.join(cells).split("\n")
                swallows[line] = all(part.count(delimiter) == len(cells) - 1 for part in parts)
            line = after
    except csv.Error:
        raise Refusal(f"line {line:,} has a stray or unclosed quote") from None
    if swallows and all(swallows.values()):
        raise Refusal(f"line {min(swallows):,} has a stray quote, which takes in the next rows")


def _standard(line: str, separator: str) -> str:
    """What `csv` cannot read: R's and Spark's \\", spaces after a quote, and long separators."""
    if '\\"' in line and re.search(r'\\"\w', line):
        line = line.replace('\\"', '""')
    if '" ' in line and separator != " ":
        line = re.sub(f'" +(?={re.escape(separator)}|$)', '"', line)
    return line if len(separator) == 1 else line.replace(separator, "\x1f")


def _fitted(records: Iterator[Record], split: Split, layout: Layout) -> Iterator[Record]:
    """The rows that are not blank, if each has a cell for every column and no more."""
    header, width = next(records)[1] if layout.header else None, len(split.names)
    misfit = f"line {{:,}} has {{}} cells than the {width} columns of line {split.line}; mend it"
    spare, open_ended = 0, False
    for line, cells in records:
        if cells == header and not _has_numbers(cells):
            raise Refusal(f"line {line:,} repeats the header; a file holds one table")
        if len(cells) != width or not cells[-1].strip():
            if not (filled := _width(cells)):
                continue
            # Where rows may end in an empty cell, a spare one can be a slip to the right.
            spare, open_ended = (
                spare or line * (len(cells) > width),
                open_ended or len(cells) == width,
            )
            if filled > width or (spare and open_ended):
                raise Refusal(misfit.format(line if filled > width else spare, "more") + _ADVICE)
            if len(cells) < width and not layout.drop:
                raise Refusal(misfit.format(line, "fewer") + ", or set environment.missing=drop")
        yield line, cells if len(cells) >= width else [""] * width


def _check_one_table(table: pd.DataFrame) -> None:
    """Below a gap, a row of words that their columns hold nowhere else is another header."""
    below = table[np.diff(table.index, prepend=table.index[:1]) > 1]
    for name in table:
        below = below[~below[name].str.fullmatch(f"({_NUMBER}|)")]
    if len(below):
        lone = ~table.apply(lambda column: column.duplicated(keep=False)).any(axis=1)
        if lone[below.index].any() and not lone.all():
            raise Refusal(f"line {lone[below.index].idxmax():,} begins a second table")


def _has_numbers(cells: list[str]) -> bool:
    return any(re.fullmatch(_NUMBER, cell) for cell in cells)


def _width(cells: list[str]) -> int:
    """Up to the last cell that is not blank."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)
