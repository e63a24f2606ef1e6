"""From delimited text to named columns. A line that does not fit the header is refused."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, product, tee
from operator import eq
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trs_cli.core.messages import Refusal, say
from trs_cli.worlds.table.layout import Layout

TITLE_LINES = 100  # the header is looked for among so many
Record = tuple[int, list[str]]  # the line on which it begins, and its cells
Reading = tuple[pd.DataFrame, str, bool]  # columns; how they were found; if decimals are points
_NUMBER = r"[-+]?[.,]?\d[\d.,]*"
_INCHES_OR_PAIR = r'\d"(?!\w)|".*?"'  # the quotes that a cell may hold without being quoted
_ADVICE = "\nIf line {} is not the header, set environment.header to the right line, or to false."
_ROW = pa.struct({"line": pa.int64(), "cells": pa.list_(pa.string())})


class Split(NamedTuple):
    """A line that may be the header."""

    line: int
    separator: str
    names: list[str]
    named: int  # how many of the user's names it holds
    fits: bool  # whether the next row is as wide


def read_text(lines: Iterator[str], layout: Layout) -> Reading:
    split = _header(top := list(islice(lines, TITLE_LINES + layout.header)), layout)
    start, separator, names = split.line, split.separator, split.names
    positions = layout.positions(names, _ADVICE.format(start) if layout.header else "")
    if layout.header is True and _has_numbers(names):
        say(f"Some columns are named by numbers.{_ADVICE.format(start)}")
    fitted = _fitted(_records(chain(top[start - 1 :], lines), start, separator), split, layout)
    batches = iter(lambda: list(islice(fitted, 500)), [])  # small, to spare the garbage collector
    numbers, rows = pa.chunked_array((pa.array(b, _ROW) for b in batches), _ROW).flatten()
    padded = pc.list_slice(rows, 0, len(names), return_fixed_size_list=True)
    columns = {name: as_text(pc.list_element(padded, at)) for name, at in positions.items()}
    table = pd.DataFrame(columns, pd.Index(numbers.to_numpy(), name="line"))
    _settle_short_rows(table, pc.list_value_length(rows).to_numpy(), split, positions, layout)
    _check_one_table(table)
    found = f"header on line {start}" if layout.header else "no header"
    return table, f"{found}, separator {separator!r}", separator == ","


def as_text(cells: pa.ChunkedArray) -> Any:
    return pd.array(pc.utf8_trim_whitespace(cells.fill_null("")), "string[pyarrow]")


def _header(top: list[str], layout: Layout) -> Split:
    """The first line that holds the named columns and that the next line fits."""
    if not (filled := [number for number, line in enumerate(top, 1) if line.strip("\t;|, \n")]):
        raise Refusal("is empty")
    early = [n for n in filled if sum(map(len, top[: n - 1])) < 10**5]  # no title is longer
    starts = early if layout.header is True else [layout.header or filled[0]]
    if not (splits := list(_splits(top, starts, layout))):
        cure = "set environment.separator, as in \"environment.separator=' '\" for spaces"
        cure += ", or environment.header, sheet or encoding, or mend its quotes"
        raise Refusal(f"line {starts[0]} does not split into columns; {cure}")
    best = max(splits, key=lambda split: (split.named, split.fits))
    splits = [split for split in splits if split.separator == best.separator]
    alike = [split for split in splits if len(split.names) == len(best.names)]
    recurs = any(any(map(eq, s.names, best.names)) for s in alike if s != best and all(best.names))
    if recurs or _has_numbers(best.names):  # it may be a row whose value equals a column's name
        return next(split for split in splits if split in alike or split.named == best.named)
    return best


def _splits(top: list[str], starts: list[int], layout: Layout) -> Iterator[Split]:
    separators = [layout.separator.replace(r"\t", "\t")] if layout.separator else "\t;|,"
    named = {name.casefold() for name in layout.named}
    for start, separator in product(starts, separators):
        records, first, below = _records(top[start - 1 :], start, separator), [], []
        with suppress(Refusal, StopIteration):  # a title need not be CSV
            first = next(records)[1]
            below = next(cells for _, cells in records if _width(cells))
        cells = first[: _width(first)] if layout.header else range(len(first))
        if len(names := [str(cell).strip() for cell in cells]) > 1:
            held = len(named.intersection(map(str.casefold, names)))
            yield Split(start, separator, names, held, _width(below) <= len(names) <= len(below))


def _records(lines: Iterable[str], first: int, separator: str) -> Iterator[Record]:
    delimiter, padded = separator if len(separator) == 1 else "\x1f", separator != " "
    lines = (line.replace(separator, delimiter) for line in lines)  # `csv` takes one character
    lines, copy = tee(_requoted(n, delimiter) if '"' in n and padded else n for n in lines)
    csv.field_size_limit(2**24)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line, swallowed = first, {}
    try:
        for cells in reader:
            text = "".join(islice(copy, span := first + reader.line_num - line))
            bare = (cell for cell in cells if '"' in cell and cell.replace('"', '""') not in text)
            if '"' in text and any('"' in re.sub(_INCHES_OR_PAIR, "", cell) for cell in bare):
                raise csv.Error
            if span > 1:
                swallowed[line] = _rows_less_prose(cells, delimiter)
            yield line, cells
            line += span
    except csv.Error:
        raise Refusal(f"line {line:,} has a stray or unclosed quote") from None
    if sum(swallowed.values()) > 0 or max(swallowed.values(), default=0) >= 10:
        line = max(swallowed, key=swallowed.__getitem__)
        raise Refusal(f"line {line:,} has a stray quote, which takes in the next rows")


def _rows_less_prose(cells: list[str], delimiter: str) -> int:
    """The number of a record's lines that look like rows, less the number that do not."""
    lines = delimiter.join(cell if "\n" in cell else "" for cell in cells).split("\n")
    rows, width = [line.split(delimiter) for line in lines if line], len(cells)
    return sum(1 if len(r) == width or (len(r) > width and _has_numbers(r)) else -1 for r in rows)


def _requoted(line: str, delimiter: str) -> str:
    """Standardise quotes: R and Spark escape them with a backslash, and aligned files pad them."""
    line = line.replace('\\"', '""') if '\\"' in line and re.search(r'\\"\w', line) else line
    return re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', line) if '" ' in line else line


def _fitted(records: Iterator[Record], split: Split, layout: Layout) -> Iterator[Record]:
    """The rows that are not blank. Even an empty cell too many may mean that a name is lacking."""
    header, width = next(records)[1] if layout.header else split.names, len(split.names)
    for line, cells in (record for record in records if any(map(str.strip, record[1]))):
        if cells == header and not _has_numbers(cells):
            raise Refusal(f"line {line:,} repeats the header; a file holds one table")
        if len(cells) > width and (len(cells) > len(header) or _width(cells) > width):
            fault = f"line {line:,} has more cells than the {width} columns of line {split.line}"
            raise Refusal(f"{fault}; mend it{_ADVICE.format(split.line)}")
        yield line, cells


def _settle_short_rows(
    table: pd.DataFrame, sizes: Any, split: Split, positions: dict[str, int], layout: Layout
) -> None:
    """Keep a short row only if its label shows that no cell has shifted; drop or refuse others."""
    short, last = sizes < len(split.names), max(positions, key=positions.__getitem__)
    label = layout.action_column
    in_place = (layout.missing == "fill") | ((last == label) & (sizes > positions[last]))
    if label is not None:
        in_place &= table[label].isin(["", *table[label][~short].unique()]).to_numpy()
    if len(slipped := table.index[short & ~in_place]) and layout.missing != "drop":
        fault = f"line {slipped[0]:,} has fewer cells than the header"
        raise Refusal(f"{fault}; mend it, or set environment.missing=drop")
    table.loc[slipped] = ""


def _check_one_table(table: pd.DataFrame) -> None:
    """Refuse a second header: a row below a gap, of words that their columns hold nowhere else."""
    if len(below := table[np.diff(table.index, prepend=table.index[:1]) > 1]):
        below = below[~below.apply(lambda c: c.str.fullmatch(f"({_NUMBER}|)")).any(axis=1)]
    if len(below):
        lone = ~table.apply(lambda column: column.duplicated(keep=False)).any(axis=1)
        if lone[below.index].any() and not lone.all():
            raise Refusal(f"line {lone[below.index].idxmax():,} begins a second table")


def _has_numbers(cells: list[str]) -> bool:
    return any(re.fullmatch(_NUMBER, cell) for cell in cells)


def _width(cells: list[str]) -> int:
    """The number of cells up to the last that is not blank."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)
