"""Finding the class that a `_target_` names."""

import functools
import importlib
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from trs_cli.core import fingerprint, sharing
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.inputs import loading


def is_built_in(target: str) -> bool:
    return target.startswith("trs_cli.")


@functools.cache
def locate(slot: str, target: str) -> Callable[..., Any]:
    module_name, _, name = target.rpartition(".")
    if not module_name or name == "py" or not all(map(str.isidentifier, target.split("."))):
        raise Refusal(f"{slot}._target_={target}: should be module.Class, for a file module.py")
    module = load(module_name, f"{slot}._target_={target}")
    if not callable(factory := getattr(module, name, None)):
        defined = [
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module_name
        ]
        hint = f"; {suggestion(name, defined)}" if defined else ""
        raise Refusal(f"{slot}._target_={target}: {module.__file__} defines no {name}{hint}")
    return factory


def load(name: str, setting: str) -> ModuleType:
    try:
        return importlib.import_module(name) if is_built_in(name) else loading.load(name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            file = Path(*name.split(".")).with_suffix(".py")
            raise Refusal(f"{setting}: no {file} in {Path.cwd()}") from None
        raise Refusal(f"{setting}: importing it failed\n{explain(error)}") from None


def refresh() -> None:
    """Begin a command: it imports plug-ins afresh, since they may have been edited."""
    locate.cache_clear()
    if loading.forget():
        sharing.clear()


def explain(error: BaseException) -> str:
    """Return a Refusal's message, or else the traceback from where it enters a plug-in."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = str(fingerprint.PACKAGE), *importlib.__path__, "<"
    if theirs := [i for i, at in enumerate(report.stack) if not at.filename.startswith(ours)]:
        del report.stack[: theirs[0]]
    elif isinstance(error, SyntaxError | OSError):
        report.stack.clear()
    return "".join(report.format()).rstrip()
