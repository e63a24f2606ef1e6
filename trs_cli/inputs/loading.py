"""Importing a user's module, and importing it again once anything that it read has changed."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from trs_cli.core import exits
from trs_cli.inputs import code, kinds, recorder
from trs_cli.inputs.kinds import LIBRARY, MODULE, UNKNOWN

_folders: list[str] = []  # the working folder, once it is on the path


def load(name: str) -> ModuleType:
    """Import a module, installed or else in the working folder, and record what it reads."""
    if name in recorder.roots and name in sys.modules:
        return sys.modules[name]
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
        _folders.append(folder)
    importlib.invalidate_caches()
    recorder.roots.add(name)
    # Cached bytecode would hide an edit made within the same second.
    default, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with exits.caught(), recorder.recording(), recorder.importing(name, by=name):
            unrecorded = name in sys.modules and name not in recorder.read
            module = importlib.import_module(name)
    finally:
        sys.dont_write_bytecode = default
    if unrecorded:
        _assume_imports(name)
    return module


def forget_if_changed() -> bool:
    """Unload the user's modules if an input or the working folder changed; say if so."""
    moved = bool(_folders) and _folders != [str(Path.cwd())]
    inputs = recorder.inputs_of(recorder.read).items()
    if not moved and all(kinds.current(k) == v for k, v in inputs if not k.startswith(LIBRARY)):
        return False
    for name in [name for name in recorder.read if name != "__main__"]:
        if not ((file := code.module_file(name)) and code.is_installed(file)):
            del recorder.read[name]
            if file:
                recorder.unload(name)
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    for memory in (_folders, recorder.roots, recorder.written):
        memory.clear()
    return True


def _assume_imports(name: str) -> None:
    """For a module imported before recording began, assume that it uses all loaded ones."""
    if (own := code.module_file(name)) is None:  # a notebook
        recorder.read[name][MODULE + name] = UNKNOWN
    elif not code.is_installed(own):
        for other in list(sys.modules):
            if (file := code.module_file(other)) and not code.is_installed(file):
                recorder.read[name].setdefault(MODULE + other, code.code_hash(file))
        packages = (getattr(value, "__name__", "") for value in vars(sys.modules[name]).values())
        for package in {own.partition(".")[0] for own in packages if own in sys.modules}:
            recorder.read[name] |= kinds.libraries(package)
