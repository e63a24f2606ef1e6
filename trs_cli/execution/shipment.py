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

from trs_cli.config import components
from trs_cli.config.recipe import Recipe
from trs_cli.core import fingerprint
from trs_cli.core.interfaces import ROLES
from trs_cli.core.messages import Refusal
from trs_cli.execution.local import follow_parent

_own = threading.local()


@dataclass(frozen=True)
class Shipment:
    id: str
    files: dict[str, bytes]  # by their place in a stand-in for the working folder

    @staticmethod
    def contents(recipes: Sequence[Recipe]) -> tuple[str, dict[str, bytes]]:
        places: dict[str, Path] = {}
        for role, target in {part for recipe in recipes for part in recipe.targets.items()}:
            for file in components.source_files(role, target):
                if file.is_relative_to(Path.cwd()):  # others are installed on the workers
                    places[file.relative_to(Path.cwd()).as_posix()] = file
        data = {Path(recipe.settings[key]) for recipe in recipes for key in recipe.file_keys}
        places |= {_place(file): file for file in data}
        hashes = {place: fingerprint.of_file(file) for place, file in places.items()}
        return fingerprint.of_value(hashes), {k: file.read_bytes() for k, file in places.items()}


def run_shipment(recipe: Recipe, shipment: Shipment) -> bytes | str:
    """The trace, or what went wrong. A worker outlives sweeps and would keep an old plug-in
    loaded, so the trials of a shipment get a process and a working folder of their own.
    """
    if not shipment.files:
        return _run(recipe)
    if getattr(_own, "id", None) != shipment.id:
        _own.folder = tempfile.TemporaryDirectory(prefix="trs-")
        for place, content in shipment.files.items():
            file = Path(_own.folder.name, place)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        # Dask's workers are daemons, which may start no process lest it outlive them. Ours won't.
        multiprocessing.current_process().daemon = False
        _own.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)
        _own.process.submit(os.chdir, _own.folder.name)
        _own.id = shipment.id
    try:
        return _own.process.submit(_run, recipe).result()
    except BrokenExecutor:
        del _own.id
        return "its process died"


def _place(file: Path) -> str:
    return f".data/{fingerprint.of_value(str(file))}/{file.name}"


def _run(recipe: Recipe) -> bytes | str:
    try:
        moved = recipe.moved({key: _place(Path(recipe.settings[key])) for key in recipe.file_keys})
        if moved.sources != recipe.sources:
            raise Refusal("the worker has another version of trs or of a plug-in than this machine")
        trace = io.BytesIO()
        recipe.run(trace, **{role: moved.component(role) for role in ROLES})
    except (Exception, SystemExit) as error:
        return components.explain(error)
    return trace.getvalue()
