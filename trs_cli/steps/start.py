"""From a learner in any of its forms to the steps that the loops and the wrappers call."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import BanditTask, Learner, LearnerTraits, Task
from trs_cli.core.messages import Refusal
from trs_cli.numerics.compiler import has_method, method
from trs_cli.numerics.linking import call_python, callback
from trs_cli.steps import block_learner, compiled_plugin, python_bandit, python_mdp
from trs_cli.steps.learner import AnyLearner, has_steps


def start_learner(learner: Any, task: Task, rng: Generator) -> AnyLearner:
    """A wrapper calls this for its base."""
    nested = bool(task._stage.learners)
    unstarted = _copy(learner) if nested else learner
    task._stage.learners.append(learner)
    state = _start(learner, task, rng)
    if has_method(state, "policy") or has_method(state, "update"):
        return AnyLearner.of(compiled_plugin.adapt(state, task))
    if has_steps(state):
        ready = not nested or has_method(state, "reset")
        return AnyLearner.of(state if ready else _resettable(state, task))

    traits = LearnerTraits.of(learner)
    if traits.play_block:
        if nested:
            raise Refusal(f"{type(learner).__name__} plays whole blocks, and cannot be a base")
        return AnyLearner.of(block_learner.adapt(traits.play_block, task))
    for name in ("policy", "update"):
        if getattr(traits, name) is None:
            raise Refusal(f"the learner {type(learner).__name__} has no method {name}()")

    def afresh() -> Any:
        """A plug-in is reset by starting another copy of it."""
        _start(copy := deepcopy(unstarted), task, rng)
        return copy

    if isinstance(task, BanditTask):
        return AnyLearner.of(python_bandit.adapt(learner, afresh, task))
    return AnyLearner.of(python_mdp.adapt(learner, afresh, task))


class Resettable(NamedTuple):
    """Around a state that has no `reset` of its own: its arrays go back to their first values."""

    base: AnyLearner
    restore: int

    @method
    def reset(self) -> None:
        call_python(self.restore, ())
        self.base.reset()  # which reaches the base of a wrapper


def _resettable(state: Any, task: Task) -> Resettable:
    shared = *task._stage.policy, task._stage.tallies  # these are the trial's, and no memory
    own = [a for a in _arrays(state) if not any(np.may_share_memory(a, s) for s in shared)]
    firsts = [array.copy() for array in own]

    def restore() -> float:
        for array, first in zip(own, firsts, strict=True):
            array[...] = first
        return 0.0

    return Resettable(AnyLearner.of(state), callback(restore))


def _arrays(state: Any) -> Iterator[Any]:
    if isinstance(state, tuple):
        for member in state:
            yield from _arrays(member)
    elif isinstance(state, np.ndarray) and state.flags.writeable:
        yield state


def _copy(base: Learner) -> Learner:
    try:
        return deepcopy(base)
    except TypeError as error:
        raise Refusal(
            f"a wrapper copies its base, and {type(base).__name__} cannot be copied ({error}); "
            "make that member in start()"
        ) from None


def _start(learner: Learner, task: Task, rng: Generator) -> Any:
    start = LearnerTraits.of(learner).start
    return start(task, rng) if start else None
