"""Carrying plug-ins and data files to a worker on another machine."""

import io
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from trs_cli import fingerprint
from trs_cli.interfaces import ROLES
from trs_cli.messages import Refusal
from trs_cli.sweep import components
from trs_cli.sweep.executors import follow_parent
from trs_cli.sweep.spec import Spec

_own = threading.local()


@dataclass(frozen=True)
class Parcel:
    id: str
    files: dict[str, bytes]  # by their place in a stand-in for the working folder

    @staticmethod
    def contents(specs: Sequence[Spec]) -> tuple[str, dict[str, bytes]]:
        places: dict[str, Path] = {}
        for role, target in {part for spec in specs for part in spec.targets.items()}:
            for file in components.source_files(role, target):
                if file.is_relative_to(Path.cwd()):  # others are installed on the workers
                    places[file.relative_to(Path.cwd()).as_posix()] = file
        data = {Path(spec.settings[key]) for spec in specs for key in spec.file_keys}
        places |= {_place(file): file for file in data}
        hashes = {place: fingerprint.of_file(file) for place, file in places.items()}
        return fingerprint.of_value(hashes), {k: file.read_bytes() for k, file in places.items()}


def run_parcel(spec: Spec, parcel: Parcel) -> bytes | str:
    """The trace, or what went wrong. A worker outlives sweeps and would keep an old plug-in
    loaded, so the trials of a parcel get a process and a working folder of their own.
    """
    if not parcel.files:
        return _run(spec)
    if getattr(_own, "id", None) != parcel.id:
        _own.folder = tempfile.TemporaryDirectory(prefix="trs-")
        for place, content in parcel.files.items():
            file = Path(_own.folder.name, place)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        # Dask's workers are daemons, which may start no process lest it outlive them. Ours won't.
        multiprocessing.current_process().daemon = False
        _own.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)
        _own.process.submit(os.chdir, _own.folder.name)
        _own.id = parcel.id
    try:
        return _own.process.submit(_run, spec).result()
    except BrokenExecutor:
        del _own.id
        return "its process died"


def _place(file: Path) -> str:
    return f".data/{fingerprint.of_value(str(file))}/{file.name}"


def _run(spec: Spec) -> bytes | str:
    try:
        moved = spec.moved({key: _place(Path(spec.settings[key])) for key in spec.file_keys})
        if moved.sources != spec.sources:
            raise Refusal("the worker has another version of trs or of a plug-in than this machine")
        trace = io.BytesIO()
        spec.run(trace, **{role: moved.component(role) for role in ROLES})
    except (Exception, SystemExit) as error:
        return components.explain(error)
    return trace.getvalue()
