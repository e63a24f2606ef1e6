"""From a file to named columns of text. What the text means is decided later."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trs_cli.core.messages import Refusal, suggestion

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]
TITLE_ROWS = 50  # the header is looked for among so many


def read_table(
    path: Path, encoding: str, separator: str | None, needed: Sequence[str]
) -> pd.DataFrame:
    """Missing cells are NA, empty rows are gone, and the index counts rows below the header."""
    if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".gz", ".zip"):
        raise Refusal(f"a {path.suffix} file cannot be read; save the table as CSV or Parquet")
    if path.suffix.lower() in (".parquet", ".pq"):
        table = _parquet(path)
    else:
        table = _below_header(_csv(path, encoding, separator), needed)
    spelt = {name.casefold(): name for name in needed if name not in table}
    table = table.rename(columns=lambda name: spelt.get(name.casefold(), name))
    for name in needed:
        if name not in table:
            raise Refusal(f"has no column {name}; {suggestion(name, table.columns)}")
    if repeated := [name for name, count in Counter(table.columns).items() if count > 1]:
        raise Refusal(f"has two columns named {repeated[0]}")
    table.index = pd.RangeIndex(1, len(table) + 1)
    return table.mask(table.isin(MISSING)).dropna(how="all")


def _parquet(path: Path) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            stored = pq.ParquetFile(file).read()
        flat = [f.name for f in stored.schema if f.type.num_fields == 0 and f.name[:2] != "__"]
        return _stripped(stored.select(flat).cast(pa.schema(dict.fromkeys(flat, pa.string()))))
    except (pa.ArrowException, KeyError):
        raise Refusal("is not a whole Parquet file of numbers, text and times") from None


def _csv(path: Path, encoding: str, separator: str | None) -> pd.DataFrame:
    """Every row, with any title and the header. DuckDB finds the dialect, and reads UTF-8 only."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            copy = Path(folder, "table.csv")
            with path.open(encoding=encoding) as source, copy.open("w", encoding="utf-8") as sink:
                shutil.copyfileobj(source, sink)
        except (UnicodeError, LookupError):
            raise Refusal(
                f"is not text in the encoding {encoding}; set environment.encoding, "
                "for instance to cp1252 or utf-16"
            ) from None
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                rows = database.read_csv(
                    str(copy),
                    sep=separator,
                    quotechar='"',
                    comment="",
                    header=False,
                    all_varchar=True,
                    null_padding=True,
                    parallel=False,
                )
                return _stripped(pa.table(rows))
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            reason = str(error).partition("\n")[0].replace(str(copy), path.name)
            raise Refusal(f"has an unclosed quote or a row that is too long ({reason})") from None


def _stripped(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"), ignore_metadata=True)
    return pd.DataFrame({name.strip(): frame[name].str.strip().fillna("") for name in frame})


def _below_header(rows: pd.DataFrame, needed: Sequence[str]) -> pd.DataFrame:
    """The header is the row that names most of the needed columns; among equals, the fullest."""
    if rows.empty:
        raise Refusal("is empty")
    top = rows.head(TITLE_ROWS)
    found = top.map(str.casefold).isin([name.casefold() for name in needed]).sum(axis=1)
    at = int(np.argmax(found + (top != "").mean(axis=1) / 2))
    names, body = rows.iloc[at].tolist(), rows.iloc[at + 1 :]
    named = np.flatnonzero(names)
    if len(named) < 2:
        raise Refusal(
            f"only one column was found, {' '.join(names)!r:.60}; look for an unclosed quote, "
            "or set environment.separator or environment.encoding"
        )
    if found.any() and (beyond := (body.iloc[:, named[-1] + 1 :] != "").any(axis=1)).any():
        raise Refusal(f"row {np.argmax(beyond) + 1} has more cells than the header")
    return body.iloc[:, named].set_axis([names[i] for i in named], axis=1)
