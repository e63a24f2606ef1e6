"""Checking one setting against the type and range that its class declares."""

import inspect
import re
import typing
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from trs_cli.core import ranges
from trs_cli.core.messages import Refusal

UNSET = "???"  # Hydra's mark for a value that the user must give


class Parameter(NamedTuple):
    check: TypeAdapter[Any] | None
    default: Any


@cache
def parameters(factory: Callable[..., Any]) -> dict[str, Parameter]:
    """What a class or function takes. The name ** stands for any other keyword."""
    try:
        signature = inspect.signature(factory, eval_str=True)
    except NameError:  # annotations that are imported for type checkers only
        signature = inspect.signature(factory)
    return {
        "**" if p.kind is p.VAR_KEYWORD else name: Parameter(
            _check(p.annotation), UNSET if p.default is p.empty else p.default
        )
        for name, p in signature.parameters.items()
        if p.kind is not p.VAR_POSITIONAL
    }


def validated(key: str, parameter: Parameter, value: Any) -> Any:
    if isinstance(value, str) and value == UNSET:
        raise Refusal(f"{key} needs a value: add {key}=...")
    if parameter.check is None:
        return value
    try:
        value = parameter.check.validate_python(value, strict=True)
    except ValidationError as error:
        wanted = dict.fromkeys(_wanted(problem["msg"]) for problem in error.errors())
        hint = "; the budget is per episode (C/K)" if key == "teacher.budget" else ""
        shown = "null" if value is None else value
        raise Refusal(f"{key}={shown}: should {' or '.join(wanted)}{hint}") from None
    if isinstance(value, Path) and not value.is_file():
        raise Refusal(f"{key}={value}: no such file")
    return value + 0.0 if isinstance(value, float) else value  # −0.0 is 0.0


def _check(annotation: Any) -> TypeAdapter[Any] | None:
    """None for a type that no config could hold, whose values pass as they are."""
    if annotation is int:
        return TypeAdapter(ranges.Whole)
    return TypeAdapter(annotation) if _is_plain(annotation) else None


def _is_plain(annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Literal, Annotated):
        return True
    if origin in (list, typing.Union, type(int | None)):
        return all(map(_is_plain, arguments))
    return annotation in (int, float, bool, str, type(None))


def _wanted(message: str) -> str:
    return re.sub(r"^\w+ should ", "", message).replace("a valid integer", "a whole number")
