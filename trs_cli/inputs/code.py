"""Finding a module's source file, and hashing its code."""

import ast
import importlib.util
import os
import site
import sys
import sysconfig
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from trs_cli.core import fingerprint

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_INSTALLED = tuple(f"{folder}{os.sep}" for folder in (*_LIBRARIES, fingerprint.PACKAGE))
_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def is_installed(path: str | Path) -> bool:
    """Whether the file is Python's, a library's or this package's, and so not the user's own."""
    return str(path).startswith(_INSTALLED)


def module_file(name: str) -> Path | None:
    """Return the file that an import of this name would run, without importing it."""
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        return Path(origin) if origin else None
    top, *inner = name.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    for part in inner:
        spec = spec and PathFinder.find_spec(part, spec.submodule_search_locations or [])
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def code_hash(path: Path) -> str:
    """Hash a file's code, ignoring comments, docstrings and layout. "" if there is no file."""
    return _code_hash(path, now) if (now := fingerprint.stamp(path)) else ""


@cache
def _code_hash(path: Path, stamp: object) -> str:
    try:
        return fingerprint.of_value(_outline(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError, RecursionError):  # a compiled module, say
        return fingerprint.of_data(path)


def _outline(node: object) -> object:
    """Return a syntax tree as plain data, without empty fields, which vary by Python version."""
    if isinstance(node, list):
        return list(map(_outline, node))
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = {name: own for name, own in ast.iter_fields(node) if own not in (None, [])}
    if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
        fields["body"] = node.body[1:]
    if isinstance(node, ast.JoinedStr):  # some versions keep the empty text between its values
        fields["values"] = [own for own in node.values if getattr(own, "value", None) != ""]
    return [type(node).__name__, {name: _outline(own) for name, own in fields.items() if own != []}]
