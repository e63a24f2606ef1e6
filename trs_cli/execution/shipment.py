"""Carrying plug-ins and data files to a worker on another machine."""

import io
import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from trs_cli.config.recipe import Recipe, distinct_parts
from trs_cli.core import fingerprint
from trs_cli.core.messages import Refusal
from trs_cli.execution.local import failure
from trs_cli.execution.worker import Worker

_own = threading.local()


@dataclass(frozen=True)
class Shipment:
    id: str
    files: dict[str, bytes]  # by their place in a stand-in for the working folder

    @staticmethod
    def contents(recipes: Sequence[Recipe]) -> tuple[str, dict[str, bytes]]:
        parts = distinct_parts(recipes)
        files = {
            place: source.content
            for part in parts
            for source in part.code
            if (place := source.place) is not None  # libraries are installed on the workers
        }
        for path in {path for part in parts for path in part.data}:
            for file in fingerprint.files(path):
                files[Path(_place(path), file.relative_to(path)).as_posix()] = file.read_bytes()
        return fingerprint.of_value({k: fingerprint.of_bytes(v) for k, v in files.items()}), files


def run_shipment(recipe: Recipe, shipment: Shipment, time_limit: float | None) -> bytes | str:
    """The trace, or what went wrong. A Dask worker outlives sweeps and would keep an old plug-in
    loaded, so the trials of a shipment get a process and a working folder of their own.
    """
    if not (shipment.files or recipe.uses_plugins or time_limit):
        return _run(recipe)
    host = import_module("distributed").get_worker()
    if getattr(_own, "terms", None) != (shipment.id, time_limit) or not _own.worker.alive:
        _unpack(shipment, time_limit, host.local_directory)
    _own.worker.begin(_run_in, _own.folder.name, recipe)
    while not _own.worker.channel.poll(1):
        if host.state.tasks[host.get_current_task()].state == "cancelled":  # Dask stops nothing
            _own.worker.kill()
            return "it was cancelled"
    result = _own.worker.result()
    return result if isinstance(result, bytes) else str(result)


def _unpack(shipment: Shipment, time_limit: float | None, scratch: str) -> None:
    _own.terms = None
    if hasattr(_own, "worker") and _own.worker.alive:
        _own.worker.kill()
    _own.folder = tempfile.TemporaryDirectory(prefix="trs-", dir=scratch)
    for place, content in shipment.files.items():
        file = Path(_own.folder.name, place)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    _own.worker, _own.terms = Worker(True, time_limit), (shipment.id, time_limit)


def _run_in(folder: str, recipe: Recipe) -> bytes | str:
    if folder not in sys.path:  # what was sent comes before the Dask worker's own working folder
        os.chdir(folder)
        sys.path.insert(0, folder)
    return _run(recipe)


def _place(file: Path) -> str:
    return f".data/{fingerprint.of_value(str(file))}/{file.name}"


def _run(recipe: Recipe) -> bytes | str:
    try:
        moved = recipe.moved(_place)
        if moved.sources != recipe.sources:
            raise Refusal("the worker has another version of trs or of a plug-in than this machine")
        moved.run(trace := io.BytesIO())
    except BaseException as error:
        return failure(error)
    return trace.getvalue()
