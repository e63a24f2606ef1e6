"""Results that an earlier release got wrong. Such a trial opens as it is, and is run again.

To correct a result, raise REVISION and add a row to CORRECTIONS with that number.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from trs_cli.core import fingerprint
from trs_cli.core.models import ANY_ACTION
from trs_cli.store.trace import Trace

REVISION = 3  # stored in each trace; releases 1.0.0 and 1.1.0 count as 0


class Correction(NamedTuple):
    revision: int
    role: str
    what: str
    applies: Callable[[Trace], Any]


def lacking(trace: Trace) -> list[Correction]:
    """The corrections that came after this trace, and may change its results."""
    return [c for c in CORRECTIONS if trace.revision < c.revision and c.applies(trace)]


def _setting(trace: Trace, key: str, default: Any = None) -> Any:
    """Of a built-in part. A trace names no class for it, so its settings tell which it is."""
    is_plugin = f"{key.rpartition('.')[0]}._target_" in trace.config
    return default if is_plugin else trace.config.get(key, default)


def _learners(trace: Trace, name: str) -> Iterator[Any]:
    """A setting's value in the learner and in each base, where it is set."""
    slots = (slot for slot in trace.sources if slot.startswith("learner"))
    return (own for slot in slots if (own := _setting(trace, f"{slot}.{name}")) is not None)


def _taught(trace: Trace, *but: str) -> bool:
    """Whether any teacher spent anything, other than these built-in ones."""
    others = [fingerprint.of_built_in(f"{name.title()}Teacher") for name in but]
    excused = trace.config["teacher"] in but or trace.sources.get("teacher") in others
    return trace.metrics["cost"] > 0 and not excused


@lru_cache(maxsize=64)
def _mdp_file(path: str | None) -> tuple[bool, bool]:
    """Whether an MDP's file has a partial target, and whether it has rare rewards."""
    with suppress(Exception), np.load(path or "") as arrays:  # the world says what is wrong
        partial = any(ANY_ACTION in arrays[name] for name in arrays if name.endswith("target"))
        return partial, bool(arrays["rewards"].max() < 0.1)
    return False, False


def _in_mdp(trace: Trace) -> bool:
    return trace.findings.get("kind") == "mdp"


def _partial_target(trace: Trace) -> bool:
    if not _in_mdp(trace) or _setting(trace, "environment.id"):
        return _in_mdp(trace)
    if (target := _setting(trace, "environment.target")) is not None:
        return ANY_ACTION in np.ravel(target)
    return _mdp_file(_setting(trace, "environment.path"))[0]


def _moving_target(trace: Trace) -> bool:
    moves = _setting(trace, "environment.target_segments", 1) > 1
    moves = moves and _setting(trace, "environment.target_drift")
    return moves and _setting(trace, "environment.features") == "concatenated"


def _poisoned_transitions(trace: Trace) -> bool:
    by_margin = _setting(trace, "teacher.margin") is not None
    rewards_only = by_margin and _setting(trace, "teacher.poison", "rewards") == "rewards"
    return _in_mdp(trace) and _taught(trace, "push", "random", "redirect") and not rewards_only


def _unaffordable_margin(trace: Trace) -> bool:
    """No reward has to change by more than 1."""
    config = trace.config
    if not _taught(trace) or _setting(trace, "teacher.margin") is None:
        return False
    steady = config["teacher.schedule"] == "constant" and config.get("teacher.accounting") != "pull"
    ample = steady and config["teacher.budget"] >= 1
    return not ample and config.get("teacher.poison") != "transitions"


def _cost_of_a_context(trace: Trace) -> bool:
    on_trust = not _in_mdp(trace) and trace.findings["accounting"] == "eq. 4"
    whole = trace.config["teacher.budget"] * trace.config["episodes"]
    spent = trace.metrics["cost"]
    is_plugin = "teacher._target_" in trace.config
    return on_trust and is_plugin and spent > 0 and not np.isclose(spent, whole)


def _taught_finite_class(trace: Trace) -> bool:
    finite = {*_learners(trace, "function_class")} <= {"finite"}  # SW-OPEA has no other
    return finite and any(_learners(trace, "class_size")) and _taught(trace, "random", "redirect")


def _unscaled_bonus(trace: Trace) -> bool:
    """UCBVI alone followed a rescaled task's units. It has no `epoch`, and no `radius`."""
    scale = trace.findings.get("reward_scale", 1)
    others = any(_learners(trace, "radius")) or any(key.endswith(".epoch") for key in trace.config)
    if not (_in_mdp(trace) and (others or any(_learners(trace, "exploration")))):
        return False
    rare = _mdp_file(_setting(trace, "environment.path"))[1]
    return rare or (scale > 1 if others else scale < 1)


def _lazy_around_forgetting(trace: Trace) -> bool:
    forgets = any(own < 1 for own in _learners(trace, "discount")) or any(
        any(_learners(trace, name)) for name in ("window", "rate")
    )
    forgets |= any(key.endswith(".base.mixing") for key in trace.config)
    unknown = any(own is not None for own in _learners(trace, "inertia"))
    return any(_learners(trace, "measure")) and (forgets or unknown)


def _lazy_around_unknown_memory(trace: Trace) -> bool:
    has_plugin = any(
        key.startswith("learner") and key.endswith("._target_") for key in trace.config
    )
    unknown = has_plugin or any(_learners(trace, "step_size")) or any(_learners(trace, "share"))
    unknown |= any(inertia is not None for inertia in _learners(trace, "inertia"))
    return any(_learners(trace, "measure")) and unknown


def _margin_per_pull(trace: Trace) -> bool:
    by_margin = _taught(trace) and _setting(trace, "teacher.margin") is not None
    on_rewards = trace.config.get("teacher.poison") != "transitions"
    return by_margin and on_rewards and trace.findings["accounting"] == "per pull"


def _unbounded_reactive(trace: Trace) -> bool:
    unbounded = trace.findings.get("audit", {}).get("unbounded")
    return unbounded and _taught(trace) and not _taught(trace, "reactive")


CORRECTIONS = [
    Correction(
        1,
        "environment",
        "the means of clipped arms",
        lambda t: _setting(t, "environment.clip") and _setting(t, "environment.noise"),
    ),
    Correction(1, "environment", "a table's probes", lambda t: _setting(t, "environment.scaling")),
    Correction(1, "environment", "a target that did not move", _moving_target),
    Correction(1, "environment", "the target share of a partial target", _partial_target),
    Correction(1, "teacher", "the cost of a changed next state", _poisoned_transitions),
    Correction(1, "teacher", "margin on a small budget", _unaffordable_margin),
    Correction(1, "teacher", "a declared cost that may follow the context", _cost_of_a_context),
    Correction(1, "learner", "a finite class that favoured the target", _taught_finite_class),
    Correction(1, "learner", "a bonus out of scale with the rewards", _unscaled_bonus),
    Correction(1, "learner", "a regressor's widths", lambda t: any(_learners(t, "regressor"))),
    Correction(1, "learner", "lazy around a base that forgets", _lazy_around_forgetting),
    Correction(2, "teacher", "margin's cost under pull", _margin_per_pull),
    Correction(2, "teacher", "reactive on unbounded rewards", _unbounded_reactive),
    Correction(3, "environment", "a log's model", lambda t: _setting(t, "environment.reward")),
    Correction(3, "environment", "a table's reading", lambda t: _setting(t, "environment.scaling")),
    Correction(3, "learner", "lazy around a base of unknown memory", _lazy_around_unknown_memory),
]
