"""One trial's Parquet file, in format version 1."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trs_cli.core.interfaces import Floats

FORMAT = 1
MEASURES = (
    "regret",
    "mismatch",
    "policy_change",
    "mismatch_sup",
    "policy_change_sup",
    "cost",
    "perturbation",
)
METRICS = (
    "dynamic_regret",
    "average_regret",
    "mismatch",
    "stability",
    "mismatch_sup",
    "stability_sup",
    "cost",
)
ROWS_IN_A_GROUP = 2**16

_SCHEMA = pa.schema(
    [("trial", pa.dictionary(pa.int32(), pa.string()), False), ("episode", pa.int64(), False)]
    + [(name, pa.float64(), False) for name in MEASURES]  # no nulls
)
_CONTINUOUS = ("regret", "perturbation")
_ENCODING = {
    "compression": "zstd",
    "use_dictionary": ["trial", *(name for name in MEASURES if name not in _CONTINUOUS)],
    "column_encoding": {"episode": "DELTA_BINARY_PACKED"}
    | dict.fromkeys(_CONTINUOUS, "BYTE_STREAM_SPLIT"),
    "write_statistics": ["episode"],
    "write_page_checksum": True,
}

Series = Mapping[str, Floats]


class Unreadable(Exception):
    """Says why a file is no whole trace."""


@dataclass(frozen=True)
class Trace:
    """A stored trial, with its metrics. The rows stay on disk."""

    path: Path
    id: str
    config: dict[str, Any]
    sources: dict[str, str]
    versions: dict[str, str]
    every: int
    findings: dict[str, Any]
    metrics: dict[str, float]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config and the fingerprints: all that two trials may differ in."""
        return self.config | {f"{role}._source_": code for role, code in self.sources.items()}

    def rows(self) -> Iterator[Series]:
        with _open(self.path) as file:
            yield from _read_groups(file)


def write_trace(
    sink: BinaryIO,
    description: Mapping[str, Any],
    blocks: Iterable[Series],
    findings: Callable[[], Mapping[str, Any]],
) -> None:
    """The description holds the `id`, `config`, `sources`, `versions` and `every` of a Trace."""
    episodes, every = description["config"]["episodes"], description["every"]
    schema = _SCHEMA.with_metadata({"trs": json.dumps({"format": FORMAT, **description})})
    name = description["id"].encode()
    names = pa.StringArray.from_buffers(
        1, pa.py_buffer(np.array([0, len(name)], np.int32)), pa.py_buffer(name)
    )
    with pq.ParquetWriter(sink, schema, **_ENCODING) as writer:
        for number, group in enumerate(_row_groups(blocks, episodes, every)):
            rows = number * ROWS_IN_A_GROUP + np.arange(group.shape[1], dtype=np.int64)
            trial = pa.DictionaryArray.from_arrays(_column(np.zeros(len(rows), np.int32)), names)
            columns = map(_column, [np.minimum((rows + 1) * every, episodes), *group])
            writer.write_batch(pa.RecordBatch.from_arrays([trial, *columns], schema=schema))
        writer.add_key_value_metadata({"trs.findings": json.dumps(findings())})


def read_trace(path: Path) -> Trace:
    """Reads every row, so that damage anywhere is found."""
    try:
        with _open(path) as file:
            metadata = file.metadata.metadata or {}
            if b"trs" not in metadata:
                raise Unreadable("not written by trs")
            description = json.loads(metadata[b"trs"])
            if (version := description.pop("format")) != FORMAT:
                raise Unreadable(f"in format {version}, which needs a newer trs")
            totals, count = dict.fromkeys(MEASURES, 0.0), 0
            for group in _read_groups(file):
                count += len(group["episode"])
                totals = {name: totals[name] + float(group[name].sum()) for name in MEASURES}
        episodes, findings = description["config"]["episodes"], metadata[b"trs.findings"]
        if count != math.ceil(episodes / description["every"]):
            raise Unreadable(f"damaged: it has {count:,} rows for {episodes:,} episodes")
        metrics = _metrics(totals, episodes)
        return Trace(path, **description, findings=json.loads(findings), metrics=metrics)
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        raise Unreadable("damaged, or not a Parquet file") from None


def _metrics(totals: Mapping[str, float], episodes: int) -> dict[str, float]:
    changes = episodes - 1 or math.nan  # one episode has no stability
    return {
        "dynamic_regret": totals["regret"],
        "average_regret": totals["regret"] / episodes,
        "mismatch": totals["mismatch"] / episodes,
        "stability": totals["policy_change"] / changes,
        "mismatch_sup": totals["mismatch_sup"] / episodes,
        "stability_sup": totals["policy_change_sup"] / changes,
        "cost": totals["cost"],
    }


def _row_groups(blocks: Iterable[Series], episodes: int, every: int) -> Iterator[Floats]:
    """[measures, rows], a row for `every` episodes. Where the blocks end leaves no mark."""
    span, done = ROWS_IN_A_GROUP * every, 0
    for block in blocks:
        first, end = done, done + len(block["regret"])
        while done < end:
            if (offset := done % span) == 0:
                group = np.zeros((len(MEASURES), math.ceil(min(span, episodes - done) / every)))
            count = min(end - done, span - offset)
            rows = np.arange(offset, offset + count) // every
            for sums, name in zip(group, MEASURES, strict=True):
                values = block[name][done - first :][:count]
                if every == 1:
                    sums[offset : offset + count] = values
                else:
                    np.add.at(sums, rows, values)
            done += count
            if done % span == 0 or done == episodes:
                yield group


def _open(path: Path) -> Any:
    return pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False)


def _read_groups(file: Any) -> Iterator[dict[str, Any]]:
    for batch in file.iter_batches(ROWS_IN_A_GROUP, use_threads=False):
        yield {name: np.from_dlpack(batch[name]) for name in ("episode", *MEASURES)}


def _column(values: Any) -> Any:
    """`pyarrow.array` would import pandas, which takes longer than a trial."""
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
