"""From a file to its named columns. Its suffix says what kind of file it is."""

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from trs_cli.core import fingerprint
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.worlds.table.layout import Layout, check_features
from trs_cli.worlds.table.text import Reading, as_text, read_text

MOST_ROWS, MOST_CELLS = 50_000_000, 500_000_000  # in a file that says how many it holds
_DAMAGED = OSError, EOFError, KeyError, SyntaxError, BadZipFile, lzma.LZMAError, zlib.error
_UNREAD = r"\.(xlsb?|ods|pkl|pickle|html?|xml|md|tex|dta|sav|rds|arff|h5|hdf5?|orc|db|t(ar|gz)|zst)"
_TABLE_LOGS = ("_delta_log", ".hoodie", "_spark_metadata")
_AS_LINES = "write an object a line, as to_json(orient='records', lines=True) does"


def read_table(path: Path, layout: Layout) -> Reading:
    openers: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
    unpack = openers.get(path.suffix.lower())
    suffix = Path(path.stem if unpack else path).suffix.lower()
    try:
        if path.is_dir():
            return _read_arrow(path, "Parquet", layout)
        with path.open("rb") as file:  # pandas' own manual names a Parquet file df.parquet.gzip
            if kind := {b"PAR1": "Parquet", b"ARRO": "Feather"}.get(file.read(4)):
                return _read_arrow(path, kind, layout)
        if re.fullmatch(_UNREAD, suffix):
            raise Refusal(f"is a {suffix} file; save it as CSV, Parquet, .xlsx or JSON lines")
        most = max(10**8, 100 * path.stat().st_size)  # bytes; tables seldom pack a hundredfold
        too_large = Refusal(f"unpacks to over {most:,} bytes, the limit for its size; use CSV")
        if suffix in (".xlsx", ".xlsm"):
            with ZipFile(path) as book:
                if sum(part.file_size for part in book.infolist()) > most:
                    raise too_large
            return _read_sheet(path, layout)
        with io.TextIOWrapper((unpack or open)(path, "rb"), layout.encoding) as lines:
            if unpack and lines.buffer.seek(most + 1) > most:  # which keeps nothing in memory
                raise too_large
            lines.seek(0)
            read = _read_json if suffix in (".jsonl", ".ndjson", ".json") else read_text
            return read(lines, layout)
    except (*_DAMAGED, pa.ArrowException) as error:
        fault = "is a folder, and not of Parquet files alone" if path.is_dir() else "is unreadable"
        raise Refusal(f"{fault}: {str(error).splitlines()[0]}") from None
    except (UnicodeError, LookupError):
        cure = "set environment.encoding, for instance to cp1252 or utf-16"
        raise Refusal(f"is not text in the encoding {layout.encoding}; {cure}") from None


def _only_member(path: Path, mode: str) -> IO[bytes]:
    names = (archive := ZipFile(path)).namelist()
    names = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise Refusal(f"is an archive of {len(names)} files; unpack it, and name the table")
    return archive.open(names[0])


def _read_sheet(path: Path, layout: Layout) -> Reading:
    """Read a worksheet by converting it to CSV, with a line for each row."""
    with pd.ExcelFile(path, engine="openpyxl") as book:
        names, sheet = book.sheet_names, layout.sheet
        visible = [page.title for page in book.book.worksheets if page.sheet_state == "visible"]
        numbered = {str(number): name for number, name in enumerate(visible, 1)}
        if not (name := sheet if sheet in names else numbered.get(sheet or "1")):
            raise Refusal(f"has no sheet {sheet}; {suggestion(str(sheet), names)}")
        sample = pd.read_excel(book, name, header=None, nrows=8)  # since a wide sheet is slow
        layout.check_width(sample.count().gt(1).sum() - 1)  # less an index; a title counts once
        cells = pd.read_excel(book, name, header=None, dtype=str, na_filter=False)
    text = cells.replace("[\r\n]", " ", regex=True).to_csv(header=False, index=False)
    table, found, _ = read_text(io.StringIO(text), replace(layout, separator=","))
    return table, found.replace("separator ','", f"sheet {name}"), True


def _read_arrow(path: Path, kind: str, layout: Layout) -> Reading:
    """Read a Parquet or Feather file, or a folder of them, skipping names such as _SUCCESS."""
    files = [f for f in fingerprint.files(path) if "/_" not in f"/{f.relative_to(path).as_posix()}"]
    if logs := [name for name in _TABLE_LOGS if (path / name).is_dir()]:
        raise Refusal(f"has a {logs[0]}, which says which rows still count; export it as Parquet")
    options = {"format": kind.lower(), "partitioning": "hive", "partition_base_dir": str(path)}
    first = ds.dataset(_in_order(files), **options)
    fields = [*first.schema, *(f for part in first.get_fragments() for f in part.physical_schema)]
    nested = {field.name: field.type for field in fields if field.type.num_fields}
    schema = pa.schema({field.name: nested.get(field.name, pa.string()) for field in fields})
    stored = ds.dataset(first.files, schema, **options)
    rows = pd.RangeIndex(1, stored.count_rows() + 1, name="row")
    return (
        _columns(stored, rows, layout),
        kind + (" files in order of name" if path.is_dir() else ""),
        True,
    )


def _in_order(files: list[Path]) -> list[str]:
    """Names of one length are padded already, and their digits may be hexadecimal."""
    by_name: Any = str if len({len(file.name) for file in files}) == 1 else _numbers_as_numbers
    files = sorted(files, key=lambda f: (_numbers_as_numbers(str(f.parent)), by_name(f.name)))
    return list(map(str, files))


def _numbers_as_numbers(name: str) -> list[Any]:
    """A sort key that puts part.2 before part.10, and the partition x=0.25 before x=0.5."""
    parts = re.split(r"((?<==)-?\d+\.\d+|(?<==)-\d+|\d+)", name)
    return [(float(part), part) if at % 2 else part for at, part in enumerate(parts)]


def _read_json(lines: IO[str], layout: Layout) -> Reading:
    records, names = dict[int, Any](), set[str]()
    for number, line in ((n, line) for n, line in enumerate(lines, 1) if line.strip()):
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
            records[number] = dict(_flattened(record))
        except (ValueError, AttributeError, RecursionError):
            raise Refusal(f"line {number:,} is not one JSON object; {_AS_LINES}") from None
        names.update(records[number])
        layout.check_width(len(names))
    if len(records) < 2:
        raise Refusal(f"is JSON of fewer than two lines; {_AS_LINES}")
    keys = sorted(names)
    used = layout.positions([key.strip() for key in keys])
    table = pa.table({n: [row.get(keys[at]) for row in records.values()] for n, at in used.items()})
    return _columns(ds.dataset(table), pd.Index(records, name="line"), layout), "JSON lines", True


def _flattened(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, json.dumps(value) if isinstance(value, bool) else value


def _paths(fields: Iterable[pa.Field]) -> Iterator[list[str]]:
    """Each column's names, from the outermost struct inward."""
    for field in fields:
        inner = _paths(field.type) if pa.types.is_struct(field.type) else [[]]
        yield from ([field.name, *path] for path in inner)


def _columns(stored: ds.Dataset, rows: pd.Index, layout: Layout) -> pd.DataFrame:
    """The used columns as text, to be read as CSV's are. A list becomes columns of floats."""
    paths = list(_paths(stored.schema))
    used = layout.positions([".".join(path).strip() for path in paths])
    if len(rows) > (most := min(MOST_ROWS, MOST_CELLS // len(used))):
        raise Refusal(f"has {len(rows):,} rows; the limit for {len(used)} columns is {most:,}")
    table = stored.to_table({name: ds.field(*paths[at]) for name, at in used.items()})
    columns = dict[str, Any]()
    for name, values in zip(used, table.columns, strict=True):
        try:
            if hasattr(values.type, "value_field") and name not in layout.roles:
                check_features(length := pc.max(pc.list_value_length(values)).as_py() or 0)
                for i in range(length):  # which fails on a shorter list
                    columns[f"{name}[{i}]"] = pc.list_element(values, i).cast("float64").to_numpy()
            else:
                columns[name] = as_text(values.cast("string"))
        except pa.ArrowException:
            raise Refusal(
                f"column {name} holds {values.type}, and not numbers, text or, in a feature, "
                "lists of equally many numbers; choose the features with environment.columns"
            ) from None
    return pd.DataFrame(columns, rows)
