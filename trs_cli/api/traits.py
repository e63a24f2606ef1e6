"""Teachers and learners need no base class. Their optional members are read in one place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self

from trs_cli.core.messages import Refusal

_ABSENT = property()
_TYPES = {"caveat": (str, "text"), "diagnostics": (Mapping, "a mapping of names to numbers")}


@dataclass(frozen=True)
class Traits:
    """What both may have. A member that a component lacks takes the default given here."""

    fits: Sequence[str] = ("bandit", "mdp", "simulator")  # the kinds of world it is made for
    caveat: str | None = None  # what it is told beyond its samples; said beside its results
    start: Callable[..., Any] | None = None  # start(task, rng); it may return a compiled state
    close: Callable[[], None] | None = None  # called when the trial ends, however it ends

    @classmethod
    def of(cls, component: object) -> Self:
        found: dict[str, Any] = {}
        for name, is_method in _members(cls).items():  # type: ignore[arg-type]
            member = getattr(component, name, _ABSENT)
            # A number called `intercept` is no method, and a class's property is no value.
            if callable(member) == is_method and not isinstance(member, property):
                found[name] = member
        for name, (kind, words) in _TYPES.items():
            if not isinstance(found.get(name), kind | None):
                raise Refusal(f"{type(component).__name__}.{name} should be {words}, or be renamed")
        return cls(**found)


@cache
def _members(traits: Any) -> dict[str, bool]:
    return {field.name: "Callable" in str(field.type) for field in fields(traits)}
