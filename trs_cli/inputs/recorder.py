"""Recording what a user's code imports and opens.

A process imports a module once, and the module may keep what it read for later trials. So each
input is noted under the module that read it, and a trial's inputs are those of all its modules.
"""

import builtins
import importlib
import importlib.util
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from trs_cli.inputs import code, kinds
from trs_cli.inputs.kinds import FILE, FOLDER, MODULE, UNKNOWN, Inputs

# Files that these modules open are not a trial's inputs, whoever calls them.
IGNORED_CALLERS = re.compile(
    r"(trs_cli|linecache|numba|pdb|importlib\.metadata)\b|importlib\._boot"
)
NO_DATA = ("/dev/", "/proc/", "/sys/")

read: dict[str, Inputs] = defaultdict(dict)  # by module, as it last read them
written: set[Path] = set()
roots: set[str] = set()  # the modules that settings name; they count even if they are installed
_listeners: list[Inputs] = []


class Caller(NamedTuple):
    module: str
    direct: bool  # whether it opened the file through the standard library alone


@contextmanager
def recording() -> Iterator[Inputs]:
    """Record imports and file accesses during the block. Yields the files that are opened."""
    # Python's audit events miss imports of loaded modules, and checks of whether a file exists.
    wrapped = [(builtins, "__import__", _import), (importlib, "import_module", _import_module)]
    wrapped = [] if _listeners else [*wrapped, (os, "stat", _stat)]
    usual = [getattr(owner, name) for owner, name, _ in wrapped]
    _install_audit_hook()
    for (owner, name, wrapper), function in zip(wrapped, usual, strict=True):
        setattr(owner, name, wraps(function)(wrapper(function)))
    _listeners.append(opened := Inputs())
    try:
        yield opened
    finally:
        _listeners.pop()
        for (owner, name, _), function in zip(wrapped, usual, strict=True):
            setattr(owner, name, function)


def inputs_of(modules: Iterable[str]) -> Inputs:
    """Return all that these modules have read, and all that their imports have read."""
    found, waiting = Inputs(), list(modules)
    for module in waiting:  # grows as it is read
        for key, value in read.get(module, {}).items():
            if key.startswith(MODULE) and key not in found:
                waiting.append(key.removeprefix(MODULE))
            found[key] = value if found.get(key, value) == value else UNKNOWN
    return found


@contextmanager
def importing(name: str, by: str, members: Iterable[str] = ()) -> Iterator[None]:
    """Note the modules along a dotted name as read by a module, whether or not they are found."""
    parts, start = name.split("."), time.time_ns()
    names = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
    for own in (*names, *(f"{name}.{member}" for member in members)):
        _unload_if_unrecorded(own)
    try:
        yield
    finally:
        if (package := sys.modules.get(name)) is not None and hasattr(package, "__path__"):
            inner = {member: f"{name}.{member}" for member in members if member != "*"}
            names += [n for m, n in inner.items() if n in sys.modules or m not in vars(package)]
        read[by] |= kinds.libraries(parts[0])
        for own in names:
            _note_module(own, by, start)


def _note_module(name: str, by: str, start: int) -> None:
    if (file := code.module_file(name)) is not None and code.is_installed(file):
        return
    if (key := MODULE + name) not in read[name] and name in sys.modules:
        edited = file is not None and start < file.stat().st_ctime_ns < time.time_ns()
        read[name][key] = UNKNOWN if edited else kinds.current(key)
    read[by][key] = read[name].get(key) or kinds.current(key)


def _unload_if_unrecorded(name: str) -> None:
    """Unload a user's module that was imported unrecorded: it may be edited since."""
    module = sys.modules.get(name)
    if module is None or name in read or name == "__main__":
        return
    file, spec = code.module_file(name), getattr(module, "__spec__", None)
    own = file is not None and file.is_relative_to(Path.cwd()) and not code.is_installed(file)
    if own and not getattr(spec, "_initializing", False):
        unload(name)


def unload(name: str) -> None:
    """Remove a module from `sys.modules` and from its package, so that it is imported again."""
    package, _, member = name.rpartition(".")
    if getattr(sys.modules.get(package), member, None) is sys.modules.pop(name, False):
        delattr(sys.modules[package], member)


def _import(usual: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if not (importer := _importer(sys._getframe(1))):
            return usual(name, globals, locals, fromlist, level)
        whole = importlib.util.resolve_name("." * level + name, (globals or {}).get("__package__"))
        with importing(whole, importer, fromlist or ()):
            return usual(name, globals, locals, fromlist, level)

    return wrapper


def _import_module(usual: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(name: str, package: str | None = None) -> Any:
        if not (importer := _importer(sys._getframe(1))):
            return usual(name, package)
        with importing(importlib.util.resolve_name(name, package), importer):
            return usual(name, package)

    return wrapper


def _stat(usual: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(path: Any, **options: Any) -> Any:
        try:
            return usual(path, **options)
        except FileNotFoundError:
            _note_path(FILE, path, sys._getframe(1))
            raise

    return wrapper


def _importer(frame: FrameType) -> str | None:
    file = frame.f_globals.get("__file__")
    own = _listeners and file and not code.is_installed(file)
    return frame.f_globals.get("__name__") if own else None


@cache
def _install_audit_hook() -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not _listeners:
            return
        if event == "open":
            path, _, flags = arguments
            writes = flags & (os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL)
            _note_path(None if writes else FILE, path, sys._getframe(1))
        elif event in ("os.mkdir", "os.rename"):
            _note_path(None, arguments[event == "os.rename"], sys._getframe(1))
        elif event in ("os.listdir", "os.scandir", "sqlite3.connect"):
            kind = FOLDER if event.startswith("os") else FILE
            _note_path(kind, arguments[0] or ".", sys._getframe(1))

    sys.addaudithook(audit)


def _note_path(kind: str | None, name: Any, frame: FrameType) -> None:
    """Record that the user's code reads a FILE or FOLDER, or with no `kind` writes to it."""
    if not _listeners or isinstance(name, int) or not (caller := _caller(frame)):
        return
    path = Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100 (pathlib's keeps the ..)
    if kind is None:
        written.add(path)
        return
    if code.is_installed(path) or str(path).startswith(NO_DATA):
        return
    with suppress(OSError, ValueError):  # the caller will meet the same error
        value = kinds.current(key := kind + kinds.file_name(path))
        if caller.direct or (kind == FILE and path.is_file()):  # libraries try many paths
            read[caller.module][key] = value
            for opened in _listeners:
                opened[key] = value if opened.get(key, value) in (value, "") else UNKNOWN


def _caller(frame: FrameType | None) -> Caller | None:
    """Return the user's nearest module on the stack, or else a library that a setting names."""
    direct, named = True, None
    while frame:
        name, file = frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__")
        package = name.partition(".")[0]
        if IGNORED_CALLERS.match(name):
            return named if package == "trs_cli" else None
        if name == "__main__" or (file and not code.is_installed(file)):
            return Caller(name, direct)
        if root := next((own for own in roots if own.partition(".")[0] == package), None):
            named = Caller(root, False)
        direct &= package in sys.stdlib_module_names
        frame = frame.f_back
    return named
