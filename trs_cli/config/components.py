"""From a `_target_` to a class, its checked settings, and a fingerprint of its sources."""

import ast
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from trs_cli.config.composer import Settings
from trs_cli.config.setting_checks import UNSET, Parameter, parameters, validated
from trs_cli.core import fingerprint
from trs_cli.core.messages import Refusal, suggestion

SHARED_SOURCES = ("core", "numerics", "trial")  # they bear on every result


def is_built_in(target: str) -> bool:
    return target.startswith("trs_cli.")


@cache
def locate(role: str, target: str) -> Callable[..., Any]:
    """A plug-in's module is looked for among the installed ones, then in the working folder."""
    module_name, _, name = target.rpartition(".")
    if not module_name or name == "py" or not all(map(str.isidentifier, target.split("."))):
        raise Refusal(f"{role}._target_={target}: should be module.Class, for a file module.py")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    # Cached bytecode would hide an edit made within the same second.
    default, sys.dont_write_bytecode = sys.dont_write_bytecode, not is_built_in(target)
    try:
        importlib.invalidate_caches()
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{target}.".startswith(f"{error.name}."):
            file = Path(*module_name.split(".")).with_suffix(".py")
            raise Refusal(f"{role}._target_={target}: no {file} in {Path.cwd()}") from None
        raise Refusal(f"{role}._target_={target}: importing it failed\n{explain(error)}") from None
    finally:
        sys.dont_write_bytecode = default
    if not callable(factory := getattr(module, name, None)):
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module_name]
        hint = f"; {suggestion(name, own)}" if own else ""
        raise Refusal(f"{role}._target_={target}: {module.__file__} defines no {name}{hint}")
    return factory


def arguments(factory: Callable[..., Any], prefix: str, settings: Settings) -> Settings:
    """The checked values of those settings under the prefix that the factory takes."""
    known = parameters(factory)
    return {
        name: validated(prefix + name, parameter, settings.get(prefix + name, UNSET))
        for name, parameter in known.items()
        if name != "**" and (prefix + name in settings or parameter.default is UNSET)
    }


def construct(role: str, target: str, settings: Settings, reserved: set[str]) -> Any:
    factory, prefix = locate(role, target), f"{role}."
    keywords = arguments(factory, prefix, settings)
    if "**" in parameters(factory):
        own = (key for key in settings if key.startswith(prefix) and key not in reserved)
        keywords = {key.removeprefix(prefix): settings[key] for key in own} | keywords
    return factory(**keywords)


def plain_defaults(factory: Callable[..., Any]) -> Settings:
    """A plug-in's defaults are settings too: a trial is the same whether they are typed or not."""
    known: dict[str, Parameter] = parameters(factory)
    plain = (bool, int, float, str, type(None))
    return {
        name: p.default for name, p in known.items() if name != "**" and type(p.default) in plain
    }


@cache
def source(role: str, target: str) -> str:
    own = [fingerprint.of_file(file) for file in source_files(role, target)]
    built_in = ["worlds", "teachers", "learners"] if is_built_in(target) else []
    return fingerprint.of_value([fingerprint.of_package(*SHARED_SOURCES, *built_in), own])


def source_files(role: str, target: str) -> list[Path]:
    """A plug-in's file, and those that it imports from its own package or the working folder."""
    locate(role, target)
    name = target.rpartition(".")[0]
    path = getattr(sys.modules[name], "__file__", None)
    if is_built_in(target) or path is None:
        return []
    files, package = [Path(path)], name.partition(".")[0]
    root = files[0].parents[name.count(".") + (files[0].stem == "__init__")]
    for file in files:  # grows as it is read
        for stem in _imported(file, root, package) if file.suffix == ".py" else []:
            found = [stem.with_suffix(".py"), stem / "__init__.py"]
            files += [other for other in found if other.is_file() and other not in files]
    return files


def _imported(file: Path, root: Path, package: str) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                parts = f"{module}.{alias.name}".strip(".").split(".")
                base = file.parents[level - 1] if level else Path.cwd()
                if not is_built_in(f"{parts[0]}."):
                    base = root if parts[0] == package and not level else base
                    yield from (base.joinpath(*parts[: n + 1]) for n in range(len(parts)))


def explain(error: BaseException) -> str:
    """A refusal's message, or else the traceback from where it enters a plug-in."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = str(fingerprint.PACKAGE), str(Path(importlib.__file__).parent), "<"
    if theirs := [i for i, at in enumerate(report.stack) if not at.filename.startswith(ours)]:
        del report.stack[: theirs[0]]
    elif isinstance(error, SyntaxError | OSError):
        report.stack.clear()
    return "".join(report.format()).rstrip()
