"""Reading one trial's Parquet file, in any format."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trs_cli.core.interfaces import Floats
from trs_cli.store import checksum, format_1
from trs_cli.store.metrics import MEASURES, STEP, metrics_of
from trs_cli.store.writer import FORMAT, ROWS_IN_A_GROUP

_JSON = json.JSONDecoder()
_DESCRIBED = ("format", "id", "config", "sources", "versions", "every")  # the rest are details
_TOO_NEW = "in format {}, which needs a newer trs"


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
    columns: Sequence[str] = MEASURES  # those with a number for each row
    steps: bool = False  # whether it also has each step's action, state and reward
    format: int = FORMAT
    details: dict[str, Any] = field(default_factory=dict)  # the rest of its description

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config, the fingerprints and the accounting: all that two trials may differ in."""
        sources = {f"{part}._source_": code for part, code in self.sources.items()}
        return {**self.config, **sources, "accounting": self.findings["accounting"]}

    @property
    def revision(self) -> int:
        """See corrections.py."""
        return int(self.details.get("revision", 0))

    def rows(self, names: Sequence[str] | None = None) -> Iterator[dict[str, Floats]]:
        """`episode` and the named columns, or all, in stretches. One that it lacks is NaN."""
        names = self.columns if names is None else names
        with _open(self.path) as file:
            for group in _groups(file, [name for name in names if name in self.columns]):
                yield dict.fromkeys(names, np.full(len(group["episode"]), np.nan)) | group


def read_trace(path: Path) -> Trace:
    """Damage anywhere in the file is found."""
    try:
        with path.open("rb", buffering=0) as file:
            footer = checksum.checked_footer(file)
        return _unsealed(path) if footer is None else _sealed(path, footer)
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        raise Unreadable("damaged, or not a Parquet file") from None


def _sealed(path: Path, footer: bytes) -> Trace:
    metadata = footer.decode("latin-1")
    description = _entry(metadata, "trs")
    if description["format"] != FORMAT:
        raise Unreadable(_TOO_NEW.format(description["format"]))
    findings, contents = _entry(metadata, "trs.findings"), _entry(metadata, "trs.contents")
    return _trace(path, description, findings, contents["totals"], contents["columns"])


def _entry(footer: str, key: str) -> Any:
    """A key's JSON in a footer known to be whole, in a third of the time that parsing it all takes.

    Parquet stores the key's length, the key, byte 0x18, the value's length and the value.
    """
    start = footer.rindex(f"{len(key):c}{key}\x18") + len(key) + 2
    while footer[start] >= "\x80":  # more bytes of the length follow
        start += 1
    return _JSON.raw_decode(footer, start + 1)[0]


def _unsealed(path: Path) -> Trace:
    with _open(path) as file:
        metadata = file.metadata.metadata or {}
        if not any(key.startswith(b"trs") for key in metadata):
            raise Unreadable("not written by trs")
        description, findings = (json.loads(metadata[key]) for key in (b"trs", b"trs.findings"))
        if description["format"] > FORMAT:
            raise Unreadable(_TOO_NEW.format(description["format"]))
        if description["format"] != 1:
            raise ValueError("its checksum is lost")
        totals, findings = format_1.survey(metadata, description, findings, _groups(file, MEASURES))
    return _trace(path, description, findings, totals, MEASURES)


def _trace(
    path: Path,
    description: dict[str, Any],
    findings: dict[str, Any],
    totals: dict[str, float],
    columns: Sequence[str],
) -> Trace:
    known = {key: description.pop(key) for key in _DESCRIBED}
    numbers = [name for name in columns if not name.startswith(STEP)]
    return Trace(
        path,
        **known,
        findings=findings,
        metrics=metrics_of(totals, known["config"]["episodes"], findings),
        columns=numbers,
        steps=len(numbers) < len(columns),
        details=description,
    )


def _open(path: Path) -> Any:
    return pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False)


def _groups(file: Any, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    names = ["episode", *names]
    for batch in file.iter_batches(ROWS_IN_A_GROUP, columns=names, use_threads=False):
        # An array's own `to_numpy` would import pandas.
        yield {name: batch.select([name]).to_tensor().to_numpy().ravel() for name in names}
