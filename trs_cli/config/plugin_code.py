"""A plug-in's source files, as they were when this process imported them."""

import ast
import importlib
import importlib.util
import site
import sys
import sysconfig
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

from trs_cli.core import exits, fingerprint

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


@dataclass(frozen=True)
class Source:
    path: Path
    content: bytes
    stamp: object
    imported: bool  # or else the plug-in may import it at any time

    @cached_property
    def tree(self) -> ast.Module | None:
        """Without docstrings. None for a compiled module, or one that cannot be parsed."""
        try:
            tree = ast.parse(self.content)
        except (SyntaxError, ValueError):
            return None
        for node in ast.walk(tree):
            documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
            if isinstance(node, documented) and ast.get_docstring(node) is not None:
                del node.body[0]
        return tree

    @cached_property
    def code(self) -> str:
        """Without comments and layout."""
        return fingerprint.of_bytes(self.content) if self.tree is None else ast.unparse(self.tree)

    @property
    def text(self) -> str | None:
        """None for what is not the user's own Python."""
        if self.tree is None or _is_installed(self.path):
            return None
        return importlib.util.decode_source(self.content)

    @property
    def place(self) -> str | None:
        """Where it belongs in a folder that it is to be imported from. None for a library's."""
        if _is_installed(self.path):
            return None
        roots = [Path(folder).resolve() for folder in sys.path]
        inside = [root for root in roots if self.path.resolve().is_relative_to(root)]
        if Path.cwd() in inside or not inside:
            inside = [Path.cwd() if inside else self.path.resolve().parent]
        return self.path.resolve().relative_to(max(inside)).as_posix()

    @property
    def edited(self) -> bool:
        return fingerprint.stamp(self.path) != self.stamp


_read: dict[Path, Source] = {}
_folders: list[str] = []  # the working folder, once it is on the path


def load(name: str) -> ModuleType:
    """A module is looked for among the installed ones, then in the working folder."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
        _folders.append(folder)
    importlib.invalidate_caches()
    if name in sys.modules and name != "__main__":
        # A notebook imported it, and may have edited it since.
        own = [s.path for s in _walk(name, {}) if s.path.is_relative_to(folder)]
        _unload(set(own) - _read.keys())
    # Cached bytecode would hide an edit made within the same second.
    default, sys.dont_write_bytecode, start = sys.dont_write_bytecode, True, time.time_ns()
    try:
        with exits.caught():
            module = importlib.import_module(name)
    finally:
        sys.dont_write_bytecode = default
    for source in sources(name):
        if start < source.path.stat().st_ctime_ns < time.time_ns():  # edited during the import
            _read[source.path] = Source(source.path, source.content, None, imported=False)
    sources.cache_clear()
    return module


@cache
def sources(name: str) -> list[Source]:
    """The module's file, those of the user's that it imports, and its packages' own."""
    return _walk(name, _read)


def forget_if_edited() -> bool:
    """A process that outlives a command must not run the next one on old code."""
    moved = bool(_folders) and _folders != [str(Path.cwd())]
    if not moved and not any(source.edited for source in _read.values()):
        return False
    _unload({path for path in _read if not _is_installed(path)})
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    for memory in (_read, _folders):
        memory.clear()
    sources.cache_clear()
    return True


def _walk(name: str, known: dict[Path, Source]) -> list[Source]:
    loaded, package = {*_modules().values()}, name.partition(".")[0]
    own = getattr(sys.modules[name], "__file__", None)
    found: list[Source] = []
    for first in [Path(own), *_files(name, package)] if own else []:
        waiting = [first]
        for path in waiting:  # grows as it is read
            if all(path != source.path for source in found):
                if path not in known:
                    stamp = fingerprint.stamp(path)
                    known[path] = Source(path, path.read_bytes(), stamp, path in loaded)
                found.append(known[path])
                waiting += _imports(known[path], package)
    return found


def _imports(source: Source, package: str) -> Iterator[Path]:
    for node in ast.walk(source.tree) if source.tree else []:
        match node:
            case ast.ImportFrom(module, names, level) if level:
                for alias in names:
                    parts = f"{module or ''}.{alias.name}".strip(".").split(".")
                    yield from _along(source.path.parents[level - 1], parts)
            case ast.ImportFrom(module, names):
                yield from (f for alias in names for f in _files(f"{module}.{alias.name}", package))
            case ast.Import(names):
                yield from (file for alias in names for file in _files(alias.name, package))
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield from _files(name, package)


def _files(name: str, package: str) -> Iterator[Path]:
    """Those along a dotted name, unless they are a library's other than the plug-in's own."""
    top, *_ = parts = name.split(".")
    try:
        spec = importlib.util.find_spec(top) if top != "trs_cli" else None
    except (ImportError, ValueError):
        return
    if spec is not None:
        places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
        for place in map(Path, places):
            if top == package or not _is_installed(place):
                yield from _along(place.parent, parts)


def _along(folder: Path, parts: list[str]) -> Iterator[Path]:
    for count in range(1, len(parts) + 1):
        stem = folder.joinpath(*parts[:count])
        yield from filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])


def _is_installed(path: Path) -> bool:
    return any(map(path.is_relative_to, _LIBRARIES))


def _modules() -> dict[str, Path]:
    """Those that may be a user's."""
    files = {n: getattr(m, "__dict__", {}).get("__file__") for n, m in list(sys.modules.items())}
    return {n: Path(f) for n, f in files.items() if f and not str(f).startswith(_LIBRARIES)}


def _unload(paths: set[Path]) -> None:
    for name, path in _modules().items():
        if path in paths and name != "__main__":
            del sys.modules[name]
