"""The kinds of input that a trace records, each as "kind:name" with a hash or a version.

The value is empty for an input that was looked for and is absent.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from trs_cli.core import fingerprint
from trs_cli.inputs import code

Inputs = dict[str, str]

MODULE, LIBRARY, FILE, FOLDER = "module:", "library:", "file:", "folder:"
DATA = "data:"  # a file or folder that a setting names, whoever reads it
UNKNOWN = "unknown"  # equals no hash: it changed while it was read, or has no file


def current(key: str) -> str:
    """Return an input's present hash or version."""
    name = key.partition(":")[2]
    if key.startswith(LIBRARY):
        return version(name)
    if key.startswith(MODULE):
        file = code.module_file(name)
        return "" if file is None else code.code_hash(file)
    path = Path(name).expanduser()
    if key.startswith(FOLDER):
        return fingerprint.of_value(sorted(f.name for f in path.iterdir())) if path.is_dir() else ""
    return fingerprint.of_data(path) if path.is_file() else "folder" * path.is_dir()


def file_name(path: Path) -> str:
    """Name a file relative to the working or home folder if possible, so projects can move."""
    for folder, start in [(Path.cwd(), ""), (Path.home(), "~")]:
        if path.is_relative_to(folder):
            return Path(start, path.relative_to(folder)).as_posix()
    return path.as_posix()


def version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return ""


@cache
def libraries(package: str) -> Inputs:
    """Return the versions of the libraries that provide a package, and of all they require.

    The requirements of `trs` itself count only where they are imported by name.
    """
    found, ours = list(_providers().get(package, ())), {*_required("trs-cli"), "trs-cli"}
    for library in found:  # grows as it is read
        found += [other for other in _required(library) if other not in (*found, *ours)]
    return {LIBRARY + library: at for library in found if (at := version(library))}


@cache
def _providers() -> dict[str, list[str]]:
    found = metadata.packages_distributions().items()
    return {package: list(map(_normal, filter(None, names))) for package, names in found}


def _required(library: str) -> Iterator[str]:
    for requirement in (version(library) and metadata.requires(library)) or ():
        if "extra ==" not in requirement:
            yield _normal(re.split(r"[^\w.-]", requirement)[0])


def _normal(library: str) -> str:
    return re.sub(r"[-_.]+", "-", library).lower()
