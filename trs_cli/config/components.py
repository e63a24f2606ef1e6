"""Finding the class that a `_target_` names, and making an object of it."""

import functools
import importlib
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import hydra
from hydra.utils import instantiate
from omegaconf import OmegaConf

from trs_cli.config.keys import Settings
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
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module_name]
        hint = f"; {suggestion(name, own)}" if own else ""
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
    """Forget plug-ins that were edited, so that the next command imports them again."""
    if loading.forget_if_changed():
        locate.cache_clear()
        sharing.clear()


def construct(slot: str, target: str, arguments: Settings, **objects: Any) -> Any:
    """Make the object. Hydra only binds the arguments, or it would wrap errors and `objects`."""
    # Given a dotted name, Hydra could mistake a package's attribute for a module of that name.
    node = arguments | {"_target_": functools.partial(locate(slot, target))}
    config = OmegaConf.create(node, flags={"allow_objects": True})
    return instantiate(config, _partial_=True, _recursive_=False, _convert_="all")(**objects)


def explain(error: BaseException) -> str:
    """Return a Refusal's message, or else the traceback from where it enters a plug-in."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = str(fingerprint.PACKAGE), *importlib.__path__, *hydra.__path__, "<"
    if theirs := [i for i, at in enumerate(report.stack) if not at.filename.startswith(ours)]:
        watching = str(fingerprint.PACKAGE / "inputs")
        report.stack[:] = [at for at in report.stack[theirs[0] :] if watching not in at.filename]
    elif isinstance(error, SyntaxError | OSError):
        report.stack.clear()
    return "".join(report.format()).rstrip()
