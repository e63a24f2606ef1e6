"""Stored results as DataFrames, for notebooks."""

import os
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trs_cli.analysis.summary import list_trials
from trs_cli.store.collection import collect
from trs_cli.store.metrics import LATER_MEASURES
from trs_cli.store.trace import Trace

LATER = pa.schema(dict.fromkeys(LATER_MEASURES, pa.float64()))


class Results:
    """`trials` has a row for each trial. `traces` has their episodes, and is read on first use."""

    def __init__(self, traces: list[Trace]) -> None:
        self.trials = pd.DataFrame(list_trials(traces).records)
        self._paths = {trace.id: trace.path.absolute() for trace in traces}

    @cached_property
    def traces(self) -> pd.DataFrame:
        return self._read(list(self.trials["trial"]))

    def trace(self, trial: str) -> pd.DataFrame:
        """One trial's episodes, by its value in the `trial` column."""
        return self._read([trial])

    def _read(self, trials: list[str]) -> pd.DataFrame:
        paths = [str(self._paths[trial]) for trial in trials]
        schema = pa.unify_schemas([*map(pq.read_schema, paths), LATER]).remove_metadata()
        schema = pa.schema([column.with_nullable(True) for column in schema])
        return pq.read_table(paths, schema=schema, partitioning=None).to_pandas(self_destruct=True)


def load(*folders: str | os.PathLike[str], allow_partial: bool = False) -> Results:
    """The trials of one or more output folders; by default, of the one written last."""
    return Results(collect(folders, allow_partial).traces)
