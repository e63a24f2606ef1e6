"""Importing a user's modules afresh for each command, as a notebook may have older ones."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from trs_cli.core import exits
from trs_cli.inputs import code, recorder

_folders: list[str] = []  # the working folder, once it is on the path
_loaded: set[str] = set()  # the modules that settings have named


def load(name: str) -> ModuleType:
    """Import a module, installed or else in the working folder, and record what it reads."""
    if name in _loaded:
        return sys.modules[name]
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
        _folders.append(folder)
    importlib.invalidate_caches()
    if name != "__main__":
        for module, file in code.users_modules([name]).items():
            if module not in (*recorder.hashes, "__main__") and file.is_relative_to(folder):
                _unload(module)
    # Cached bytecode would hide an edit made within the same second.
    default, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with exits.caught(), recorder.watched([name], {}):
            found = importlib.import_module(name)
    finally:
        sys.dont_write_bytecode = default
    _loaded.add(name)
    return found


def forget() -> bool:
    """Unload the user's modules that trs has imported. Return whether there were any."""
    modules = recorder.imported & recorder.hashes.keys()
    for name in modules:
        _unload(name)
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    _folders.clear()
    _loaded.clear()
    recorder.forget()
    return bool(modules)


def _unload(name: str) -> None:
    """Remove a module from `sys.modules` and from its package, so that it is imported again."""
    package, _, member = name.rpartition(".")
    if getattr(sys.modules.get(package), member, None) is sys.modules.pop(name, False):
        delattr(sys.modules[package], member)
