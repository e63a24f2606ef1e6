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
_ADVICE = "\nIf line {} is not the header, set environment.header to the right line, or to false."
_ROW = pa.struct({"line": pa.int64(), "cells": pa.list_(pa.string())})


class Split(NamedTuple):
    """A line that may be the header."""

    line: int
    separator: str
    names: list[str]
    named: int  # how many of the user's names it holds
    fits: bool  # whether the next row is as wide


def read_text(lines: Iterator[str], layout: Layout) -> tuple[pd.DataFrame, str]:
    top = list(islice(lines, TITLE_LINES + layout.header))
    if any(line.lower().startswith("@relation") for line in top):
        raise Refusal("is ARFF; delete its lines down to @data, and set environment.header=false")
    split = _header(top, layout)
    start, separator, names = split.line, split.separator, split.names
    positions = layout.positions(names, _ADVICE.format(start) if layout.header else "")
    if layout.header is True and _has_numbers(names):
        say(f"Some columns are named by numbers.{_ADVICE.format(start)}")
    records, padded = _records(chain(top[start - 1 :], lines), start, separator), list[int]()
    fitted = _fitted(records, split, layout, layout.fewest_cells(positions, len(names)), padded)
    batches = iter(lambda: list(islice(fitted, 500)), [])  # small, to spare the garbage collector
    numbers, rows = pa.chunked_array((pa.array(b, _ROW) for b in batches), _ROW).flatten()
    columns = {name: as_text(pc.list_element(rows, at)) for name, at in positions.items()}
    table = pd.DataFrame(columns, pd.Index(numbers.to_numpy(), name="line"))
    _check_one_table(table)
    if padded:
        _check_padded(table, padded, layout)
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
    if delimiter != separator:  # `csv` splits at one character only
        lines = (line.replace(separator, delimiter) for line in lines)
    lines = (_requoted(line, delimiter) if '"' in line and padded else line for line in lines)
    csv.field_size_limit(2**24)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line, swallows = first, {}
    try:
        for cells in reader:
            yield line, cells
            if (after := first + reader.line_num) > line + 1:  # a quoted cell holds line breaks
                parts = delimiter.join(c if "\n" in c else "" for c in cells).split("\n")
                swallows[line] = all(part.count(delimiter) == len(cells) - 1 for part in parts)
            line = after
    except csv.Error:
        raise Refusal(f"line {line:,} has a stray or unclosed quote") from None
    if swallows and all(swallows.values()):
        raise Refusal(f"line {min(swallows):,} has a stray quote, which takes in the next rows")


def _requoted(line: str, delimiter: str) -> str:
    """R and Spark escape a quote with a backslash, and aligned files put spaces after one."""
    if '\\"' in line and re.search(r'\\"\w', line):
        line = line.replace('\\"', '""')
    return re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', line) if '" ' in line else line


def _fitted(
    records: Iterator[Record], split: Split, layout: Layout, fewest: int, padded: list[int]
) -> Iterator[Record]:
    """The rows that are not blank, with a cell for every column. It notes those that it pads."""
    header, width = next(records)[1] if layout.header else None, len(split.names)

    def misfit(line: int, how: str) -> Refusal:
        fault = f"line {line:,} has {how} cells than the {width} columns of line {split.line}"
        cure = ", or set environment.missing=drop" if how == "fewer" else _ADVICE.format(split.line)
        return Refusal(f"{fault}; mend it{cure}")

    spare, open_ended = 0, False  # a line with a spare empty cell; whether a row ends in a gap
    for line, cells in records:
        if cells == header and not _has_numbers(cells):
            raise Refusal(f"line {line:,} repeats the header; a file holds one table")
        if len(cells) == width and cells[-1].strip():
            yield line, cells
        elif (filled := _width(cells)) > width:
            raise misfit(line, "more")
        elif filled and len(cells) < width:
            if len(cells) >= fewest:
                padded.append(line)
                yield line, cells + [""] * (width - len(cells))
            elif layout.missing == "drop":
                yield line, [""] * width
            else:
                raise misfit(line, "fewer")
        elif filled:
            open_ended |= len(cells) == width
            spare = spare or (line if len(cells) > width else 0)
            if spare and open_ended:  # that row may have slipped to the right
                raise misfit(spare, "more")
            yield line, cells


def _check_one_table(table: pd.DataFrame) -> None:
    """Below a gap, a row of words that their columns hold nowhere else is another header."""
    below = table[np.diff(table.index, prepend=table.index[:1]) > 1]
    for name in table:
        below = below[~below[name].str.fullmatch(f"({_NUMBER}|)")]
    if len(below):
        lone = ~table.apply(lambda column: column.duplicated(keep=False)).any(axis=1)
        if lone[below.index].any() and not lone.all():
            raise Refusal(f"line {lone[below.index].idxmax():,} begins a second table")


def _check_padded(table: pd.DataFrame, padded: list[int], layout: Layout) -> None:
    """A short row with a class that no whole row has may have lost a cell before that one."""
    if layout.label is not None:
        classes = table[layout.label]
        known = classes.loc[padded].isin(["", *classes.drop(padded).unique()])
        if not known.all() and layout.missing != "drop":
            raise Refusal(
                f"line {known.idxmin():,} has fewer cells than the header, and a class of "
                f"{layout.label} that no whole row has; mend it, or set environment.missing=drop"
            )
        table.loc[known.index[~known]] = ""
    say(f"Short rows are taken to lack their last cells; the first is line {padded[0]:,}.")


def _has_numbers(cells: list[str]) -> bool:
    return any(re.fullmatch(_NUMBER, cell) for cell in cells)


def _width(cells: list[str]) -> int:
    """Up to the last cell that is not blank."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)
