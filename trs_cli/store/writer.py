"""Writing one trial's Parquet file."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trs_cli.core.messages import Refusal
from trs_cli.store import checksum
from trs_cli.store.metrics import COLUMNS, FINAL, SERIES, STEP, last_tenth

FORMAT = 2
ROWS_IN_A_GROUP = 2**16
STEPS_IN_A_GROUP = 2**21
FEWEST_ROWS_TO_COMPRESS = 200  # below that, zstd takes long to set up and saves about 1 kB

# Each column has the encoding that stores Table 1's traces smallest, unless another is about as
# small and faster. Splitting the bytes serves both noise and columns that hardly ever change.
_FEW_VALUES = ("mismatch", "policy_change", "policy_change_uniform", "target_pulls")
_SPLIT = ("perturbation", "reward", "cost_pull", "mismatch_sup", "policy_change_sup")
_ENCODING = {
    "use_dictionary": ["trial", *_FEW_VALUES],
    "column_encoding": {"episode": "DELTA_BINARY_PACKED"}
    | dict.fromkeys(_SPLIT, "BYTE_STREAM_SPLIT"),
    "write_statistics": ["episode"],
    "write_batch_size": ROWS_IN_A_GROUP,
}
_STEP_TYPES = {"step.action": np.int32, "step.state": np.int32, "step.reward": np.float64}

Columns = Mapping[str, NDArray[Any]]  # equally long


def write_trace(
    sink: BinaryIO,
    description: Mapping[str, Any],
    blocks: Iterable[Columns],
    findings: Callable[[], Mapping[str, Any]],
) -> None:
    """Write a trial's blocks of episodes as one file, the same wherever the blocks end.

    `description` holds a Trace's `id`, `config`, `sources`, `versions`, `every` and details.
    `findings` is called after the last block.
    """
    episodes, every = description["config"]["episodes"], description["every"]
    first = next(blocks := iter(blocks))
    numbers = [name for name in COLUMNS if name in first]
    numbers += sorted(name for name in first if name.startswith(SERIES))
    steps = [name for name in _STEP_TYPES if name in first]
    if unknown := first.keys() - {*numbers, *steps}:
        raise KeyError(f"metrics.COLUMNS lacks {sorted(unknown)}")
    size = ROWS_IN_A_GROUP
    if steps:
        if every > 1:
            raise Refusal(f"trace.every={every}: trace.steps=true needs trace.every=1")
        size = min(size, math.ceil(STEPS_IN_A_GROUP / first[steps[0]].shape[1]))

    totals: dict[str, float] = defaultdict(float)
    groups = _regrouped(chain([first], blocks), [*numbers, *steps], episodes, size)
    groups = _tallied(groups, episodes, totals)
    if every > 1:
        groups = _regrouped(_thinned(groups, every), numbers, math.ceil(episodes / every), size)

    summed, described = checksum.ChecksumWriter(sink), json.dumps({"format": FORMAT, **description})
    schema = _schema(*numbers, *steps).with_metadata({"trs": described})
    compression = "zstd" if steps or episodes >= every * FEWEST_ROWS_TO_COMPRESS else "none"
    with pq.ParquetWriter(summed, schema, compression=compression, **_ENCODING) as writer:
        for number, group in enumerate(groups):
            rows = number * size + np.arange(1, _length(group) + 1, dtype=np.int64)
            ends = _column(np.minimum(rows * every, episodes))
            columns = [_repeated(description["id"], len(rows)), ends, *map(_column, group.values())]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
        metadata = {
            "trs.findings": findings(),
            "trs.contents": {"columns": [*numbers, *steps], "totals": totals},
        }
        writer.add_key_value_metadata(
            {key: json.dumps(value) for key, value in metadata.items()}
            | {"trs.checksum": checksum.BLANK.decode()}
        )
        summed.expect_footer()
    summed.finish()


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _regrouped(
    parts: Iterable[Columns], names: list[str], rows: int, size: int
) -> Iterator[Columns]:
    """Yield the named columns in groups of `size` rows."""
    done = 0
    for part in parts:
        first, end = done, done + _length(part)
        while done < end:
            if (at := done % size) == 0:
                length = min(size, rows - done)
                group = {
                    name: np.empty((length, *part[name].shape[1:]), _STEP_TYPES.get(name, float))
                    for name in names
                }
            count = min(end - done, size - at)
            for name in names:
                group[name][at : at + count] = part[name][done - first : done - first + count]
            done += count
            if at + count == length:
                yield group


def _tallied(
    groups: Iterable[Columns], episodes: int, totals: dict[str, float]
) -> Iterator[Columns]:
    """Pass the groups on, and add each measure and series to `totals`."""
    early = episodes - last_tenth(episodes)
    for group in groups:
        for name, values in group.items():
            if not name.startswith(STEP):
                totals[name] += float(values.sum())
        for total, measure in FINAL.items():
            if measure in group:
                totals[total] += float(group[measure][early:].sum())
        early = max(0, early - _length(group))
        yield group


def _thinned(groups: Iterable[Columns], every: int) -> Iterator[Columns]:
    """Yield sums over `every` episodes. A sum may span several groups."""
    done, waiting = 0, dict[str, NDArray[Any]]()
    for group in groups:
        length = _length(group)
        cuts = np.arange(-done % every, length, every) + bool(done)  # past the waiting sum
        sums = {
            name: np.add.reduceat(np.append(waiting.get(name, []), values), np.union1d(0, cuts))
            for name, values in group.items()
        }
        yield {name: values[:-1] for name, values in sums.items()}
        done, waiting = done + length, {name: values[-1:] for name, values in sums.items()}
    yield waiting


@cache
def _schema(*names: str) -> Any:
    def kind(name: str) -> Any:
        steps = _STEP_TYPES.get(name)
        return pa.list_(pa.from_numpy_dtype(steps)) if steps else pa.float64()

    keys = [
        ("trial", pa.dictionary(pa.int32(), pa.string()), False),
        ("episode", pa.int64(), False),
    ]
    return pa.schema(keys + [(name, kind(name), False) for name in names])


def _column(values: NDArray[Any]) -> Any:
    """Convert an array to Arrow. `pyarrow.array` would import pandas, which is slow."""
    kind = pa.from_numpy_dtype(values.dtype)
    flat = pa.Array.from_buffers(kind, values.size, [None, pa.py_buffer(values)])
    if values.ndim == 1:
        return flat
    starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    buffers = [None, pa.py_buffer(starts)]
    return pa.Array.from_buffers(pa.list_(kind), len(values), buffers, children=[flat])


def _repeated(word: str, times: int) -> Any:
    ends = np.array([0, len(letters := word.encode())], np.int32)
    words = pa.StringArray.from_buffers(1, pa.py_buffer(ends), pa.py_buffer(letters))
    return pa.DictionaryArray.from_arrays(_column(np.zeros(times, np.int32)), words, safe=False)
