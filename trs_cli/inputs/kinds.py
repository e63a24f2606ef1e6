"""The inputs that a trace records, each as "kind:name" with a hash, which is "" if it is absent."""

from pathlib import Path

from trs_cli.core import fingerprint
from trs_cli.inputs import code

Inputs = dict[str, str]

MODULE = "module:"
FILE = "file:"  # one that Python opened
DATA = "data:"  # a file or folder that a setting names, whoever reads it
UNKNOWN = "unknown"  # equals no hash: it changed while it was read, or has no file


def current(key: str) -> str:
    """A module's or a file's present hash."""
    name = key.partition(":")[2]
    if key.startswith(MODULE):
        file = code.module_file(name)
        return "" if file is None else code.code_hash(file)
    path = Path(name).expanduser()
    return fingerprint.of_data(path) if path.is_file() else ""


def file_name(path: Path) -> str:
    """Name a file relative to the working or home folder if possible, so projects can move."""
    for folder, start in [(Path.cwd(), ""), (Path.home(), "~")]:
        if path.is_relative_to(folder):
            return Path(start, path.relative_to(folder)).as_posix()
    return path.as_posix()
