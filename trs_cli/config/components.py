"""From a `_target_` to its class, and from checked settings to an object."""

import functools
import importlib
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hydra
from hydra.utils import instantiate
from omegaconf import OmegaConf

from trs_cli.config import plugin_code
from trs_cli.config.keys import Settings
from trs_cli.core import fingerprint
from trs_cli.core.messages import Refusal, suggestion


def is_built_in(target: str) -> bool:
    return target.startswith("trs_cli.")


@functools.cache
def locate(slot: str, target: str) -> Callable[..., Any]:
    module_name, _, name = target.rpartition(".")
    if not module_name or name == "py" or not all(map(str.isidentifier, target.split("."))):
        raise Refusal(f"{slot}._target_={target}: should be module.Class, for a file module.py")
    try:
        module = (importlib.import_module if is_built_in(target) else plugin_code.load)(module_name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{target}.".startswith(f"{error.name}."):
            file = Path(*module_name.split(".")).with_suffix(".py")
            raise Refusal(f"{slot}._target_={target}: no {file} in {Path.cwd()}") from None
        raise Refusal(f"{slot}._target_={target}: importing it failed\n{explain(error)}") from None
    if not callable(factory := getattr(module, name, None)):
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module_name]
        hint = f"; {suggestion(name, own)}" if own else ""
        raise Refusal(f"{slot}._target_={target}: {module.__file__} defines no {name}{hint}")
    return factory


def refresh() -> None:
    """Before each command: plug-ins that were edited are imported again."""
    if plugin_code.forget_if_edited():
        locate.cache_clear()


def construct(slot: str, target: str, arguments: Settings, **objects: Any) -> Any:
    """Hydra stops short of the call, so that a class's errors and its base reach it unwrapped."""
    # By name, Hydra would take a package's attribute for its module of the same name.
    node = arguments | {"_target_": functools.partial(locate(slot, target))}
    config = OmegaConf.create(node, flags={"allow_objects": True})
    return instantiate(config, _partial_=True, _recursive_=False, _convert_="all")(**objects)


def explain(error: BaseException) -> str:
    """A refusal's message, or else the traceback from where it enters a plug-in."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = str(fingerprint.PACKAGE), *importlib.__path__, *hydra.__path__, "<"
    if theirs := [i for i, at in enumerate(report.stack) if not at.filename.startswith(ours)]:
        del report.stack[: theirs[0]]
    elif isinstance(error, SyntaxError | OSError):
        report.stack.clear()
    return "".join(report.format()).rstrip()
