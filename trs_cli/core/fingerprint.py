"""Short hashes that tell whether settings, code or data have changed."""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
LENGTH = 16


def of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def of_value(value: object) -> str:
    return of_bytes(json.dumps(value, sort_keys=True).encode())


def of_built_in(name: str, data: Sequence[str] = ()) -> str:
    """Of a built-in class and its data's fingerprints. Stored trials hold it, so its form stays."""
    return of_value([[0, 0], name, False, list(data)])


def of_data(path: Path) -> str:
    """Of a file's content, or of the names and contents of a folder's files."""
    if not path.is_dir():
        return sha256(path)[:LENGTH]
    return of_value({file.relative_to(path).as_posix(): sha256(file) for file in files(path)})


def files(path: Path) -> list[Path]:
    """The file itself, or a folder's at any depth, but for hidden ones and Python's caches."""
    if not path.is_dir():
        return [path]
    found = []
    for folder, inner, names in os.walk(path, followlinks=True):
        above = {own.resolve() for own in Path(folder, "_").parents}  # a link there would loop
        inner[:] = [name for name in inner if name[0] != "." and name != "__pycache__"]
        inner[:] = [name for name in inner if Path(folder, name).resolve() not in above]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return sorted(filter(Path.is_file, found))


def stamp(path: Path) -> object:
    """It changes with every write, even one that restores the content and the date."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sha256(path: Path) -> str:
    """Empty for a file that is gone."""
    return _sha256(path.absolute(), now) if (now := stamp(path)) else ""


@cache
def _sha256(path: Path, stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
