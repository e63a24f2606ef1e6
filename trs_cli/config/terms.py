"""The `teacher` keys that belong to the trial's budget, and not to the teacher's class."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from trs_cli.config.components import is_built_in
from trs_cli.config.keys import Settings
from trs_cli.config.setting_checks import arguments, parameters
from trs_cli.core.messages import Refusal
from trs_cli.trial.budget import Budget

# If a plug-in's constructor takes one of these, the key goes to it and not to the budget.
_CLASS_MAY_TAKE = ("total", "total_exponent", "accounting", "pace", "onset", "cap")
LATER = {"teacher.onset": 0.0}  # at its default it is stored, but leaves a trial's name alone


def taken_by_class(teacher: Callable[..., Any]) -> list[str]:
    return [name for name in _CLASS_MAY_TAKE if parameters(teacher).keys() & {name, "**"}]


def budget(
    config: Settings, teacher: Callable[..., Any], episodes: int, typed: Collection[str]
) -> Budget:
    """Make a trial's Budget. `typed` has the keys that were given on the command line."""
    own = {name: p for name, p in parameters(Budget).items() if name not in taken_by_class(teacher)}
    given = Budget(**arguments(own, "teacher.", config))
    if hasattr(teacher, "budget") and is_built_in(teacher.__module__):
        return Budget(teacher.budget, given.schedule, given.duty, onset=given.onset)
    if "teacher.total" not in typed:
        if given.total is None and given.total_exponent:
            raise Refusal(f"teacher.total_exponent={given.total_exponent:g} needs a teacher.total")
        if "teacher.budget" in typed:  # a typed budget overrides a total in a file
            given = replace(given, total=None)
    if given.total is None:
        return replace(given, total_exponent=0.0)
    return replace(given, budget=given.per_episode(episodes))


def stored(terms: Budget, teacher: Callable[..., Any]) -> Settings:
    """Return the budget's settings as a trace stores them, without those that are unused."""
    unused = ["total_exponent"] * (terms.total is None) + taken_by_class(teacher)
    used = {name: own for name, own in vars(terms).items() if name not in unused}
    return {f"teacher.{name}": own for name, own in used.items() if own is not None}
