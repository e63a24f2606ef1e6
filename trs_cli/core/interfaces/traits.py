"""Teachers and learners need no base class. Their optional members are read in one place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self

_ABSENT = property()


@dataclass(frozen=True)
class Traits:
    """What both may have. A member that a component lacks takes the default given here."""

    fits: Sequence[str] = ("bandit", "mdp")  # the kinds of world that it is made for
    caveat: str | None = None  # what it is told beyond its samples; said beside its results
    start: Callable[..., Any] | None = None  # start(task, rng); it may return a compiled state

    @classmethod
    def of(cls, component: object) -> Self:
        found: dict[str, Any] = {}
        for name, is_method in _members(cls).items():  # type: ignore[arg-type]
            member = getattr(component, name, _ABSENT)
            # A number called `intercept` is no method, and a class's property is no value.
            if callable(member) == is_method and not isinstance(member, property):
                found[name] = member
        return cls(**{name: own for name, own in found.items() if cls._means(name, own, found)})

    @classmethod
    def _means(cls, name: str, member: Any, members: dict[str, Any]) -> bool:
        """False where its form shows that a plug-in uses the name for something else."""
        return name != "caveat" or isinstance(member, str)


@cache
def _members(traits: Any) -> dict[str, bool]:
    return {field.name: "Callable" in str(field.type) for field in fields(traits)}
