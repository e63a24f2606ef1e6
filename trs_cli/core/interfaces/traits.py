"""Teachers and learners need no base class. Their optional members are read in one place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Traits:
    """What both may have. A member that a component lacks takes the default given here."""

    fits: Sequence[str] = ("bandit", "mdp")  # the kinds of world that it is made for
    caveat: str | None = None  # what it is told beyond its samples; said beside its results
    start: Callable[..., Any] | None = None  # start(task, rng); it may return a compiled state

    @classmethod
    def of(cls, component: object) -> Self:
        found: dict[str, Any] = {}
        for field in fields(cls):
            member = getattr(component, field.name, field.default)
            # A number called `intercept` is no method, and a class's property is no value.
            if callable(member) == ("Callable" in str(field.type)) and type(member) is not property:
                found[field.name] = member
        return cls(**found)
