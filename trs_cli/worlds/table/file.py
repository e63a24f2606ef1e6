"""From a file to its named columns. Its first bytes say what kind of file it is."""

import bz2
import gzip
import io
import lzma
import zlib
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trs_cli.core.messages import Refusal
from trs_cli.worlds.table.layout import Layout, as_text
from trs_cli.worlds.table.text import read_text


def read_table(path: Path, layout: Layout) -> tuple[pd.DataFrame, str]:
    """The columns, indexed by line or row, and a few words on how they were found."""
    if path.suffix.lower() in (".xls", ".xlsx", ".xlsm", ".ods"):
        raise Refusal("is a spreadsheet; save its sheet as CSV in UTF-8")
    try:
        if path.is_dir():
            return _columns(pq.read_table(path), layout), "Parquet files in order of name"
        with path.open("rb") as file:
            if file.peek().startswith(b"PAR1"):
                return _columns(pq.ParquetFile(file).read(), layout), "Parquet"
            if file.peek().startswith(b"ARROW1"):
                return _columns(pa.ipc.open_file(file).read_all(), layout), "Feather"
            with io.TextIOWrapper(_unpacked(file, file.peek()), layout.encoding) as lines:
                return read_text(lines, layout)
    except (OSError, EOFError, BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException) as error:
        fault = "is a folder, and not of Parquet files alone" if path.is_dir() else "is unreadable"
        raise Refusal(f"{fault}: {str(error).splitlines()[0]}") from None
    except (UnicodeError, LookupError):
        cure = "set environment.encoding, for instance to cp1252 or utf-16"
        raise Refusal(f"is not text in the encoding {layout.encoding}; {cure}") from None


def _unpacked(file: IO[bytes], start: bytes) -> Any:
    if start.startswith(b"PK\x03\x04"):
        names = (archive := ZipFile(file)).namelist()
        names = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise Refusal(f"is an archive of {len(names)} files; unpack it, and name the table")
        return archive.open(names[0])
    codecs = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
    return next((codecs[magic].open(file) for magic in codecs if start.startswith(magic)), file)


def _columns(stored: pa.Table, layout: Layout) -> pd.DataFrame:
    """Values become text, so that they mean what they would in CSV; a list's elements, floats."""
    stored, columns = stored.flatten(), dict[str, Any]()
    names = ["" if name[:2] == "__" else name.strip() for name in stored.column_names]  # an index
    for name, at in layout.positions(names).items():
        try:
            if hasattr((values := stored[at]).type, "value_field") and name not in layout.roles:
                (length,) = pc.list_value_length(values).drop_null().unique().to_pylist()
                flat = pc.list_flatten(values).cast("float64").to_numpy()
                elements = np.full((len(values), length), np.nan)
                elements[values.is_valid().to_numpy()] = flat.reshape(-1, length)
                columns |= {f"{name}[{i}]": elements[:, i] for i in range(length)}
            else:
                columns[name] = as_text(values.cast("string").fill_null(""))
        except (pa.ArrowException, ValueError):
            raise Refusal(
                f"column {name} holds {values.type}, and not numbers, text or, in a feature, "
                "lists of equally many numbers; choose the features with environment.columns"
            ) from None
    return pd.DataFrame(columns, pd.RangeIndex(1, len(stored) + 1, name="row"))
