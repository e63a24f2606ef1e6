"""Which of the package's source files a compiled function can depend on: those that it imports."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from trs_cli.core import fingerprint
from trs_cli.core.fingerprint import PACKAGE

_IMPORT = re.compile(r"^ *from (trs_cli[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _module_name(file: Path) -> str:
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


# Read at import: a later edit of a file is not the code that runs.
SOURCES = {_module_name(file): file.read_text("utf-8") for file in PACKAGE.rglob("*.py")}
COMPILER = [name for name in SOURCES if name.startswith("trs_cli.jit.")]


@cache
def version(module: str) -> str:
    """A hash of the module's source, of all that it imports at any depth, and of the compiler."""
    return fingerprint.of_bytes("".join(SOURCES[name] for name in dependencies(module)).encode())


def dependencies(module: str) -> list[str]:
    found, waiting = set[str](), {module, *COMPILER}
    while waiting:
        found.add(name := waiting.pop())
        waiting |= _imports(name) - found
    return sorted(found)


@cache
def _imports(module: str) -> set[str]:
    return {name for name in _imported_names(SOURCES[module]) if name in SOURCES}


def _imported_names(source: str) -> Iterator[str]:
    """`from a import b` names the module a, and b may be a module too."""
    for parent, members in _IMPORT.findall(source):
        yield parent
        yield from (f"{parent}.{member}" for member in re.findall(r"\w+", members))
