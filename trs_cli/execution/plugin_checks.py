"""Does each component of a trial keep its contract? Each is run beside harmless partners."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trs_cli.api.misfit import Misfit, fits
from trs_cli.audit.measurement import Measurement
from trs_cli.config.recipe import Recipe
from trs_cli.core.arrays import Floats
from trs_cli.core.messages import Breach, Refusal
from trs_cli.execution.local import failure
from trs_cli.learners.uniform import Uniform
from trs_cli.teachers.none import NoTeacher
from trs_cli.trial.ledger import Budget

WATCHED = {  # the parts that every trial enforces as it runs
    "environment": ("shapes", "probabilities", "reward range"),
    "teacher": ("shapes", "probabilities", "reward range", "budget"),
    "learner": ("shapes", "probabilities"),
}
SHORT_BLOCK = 7


class Verdict(NamedTuple):
    role: str
    part: str
    verdict: str  # ok, failed or not reached
    reason: str = ""


def examine(recipe: Recipe) -> Iterator[Verdict]:
    verdicts = list(_examine(recipe, "environment"))
    yield from verdicts
    for role in ("teacher", "learner"):
        if verdicts[0].verdict == "ok":
            yield from _examine(recipe, role)
        else:
            yield Verdict(role, "runs", "not reached")


def _examine(recipe: Recipe, role: str) -> Iterator[Verdict]:
    if role != "teacher":
        recipe = replace(recipe, terms=Budget(0.0))

    def run(block_size: int | None = None, component: Any = None) -> Floats:
        own = recipe.component(role) if component is None else component
        parts = {"teacher": NoTeacher(), "learner": Uniform(), role: own}
        blocks = Measurement(recipe.build(**parts), block_size).blocks()
        return np.hstack([[block[name] for name in sorted(block)] for block in blocks])

    try:
        first = run()
    except (Misfit, KeyboardInterrupt):
        raise
    except BaseException as error:
        broken = error.part if isinstance(error, Breach) else "runs"
        for part in dict.fromkeys(["runs", *WATCHED[role], broken]):
            if part == broken:
                yield Verdict(role, part, "failed", failure(error))
            else:
                yield Verdict(role, part, "not reached")
        return
    yield from (Verdict(role, part, "ok") for part in ("runs", *WATCHED[role]))

    def same(part: str, reason: str, again: Callable[[], Floats]) -> Verdict:
        try:
            if np.allclose(first, again(), rtol=1e-9, atol=1e-12, equal_nan=True):
                return Verdict(role, part, "ok")
        except Exception as error:
            reason = failure(error)
        return Verdict(role, part, "failed", reason)

    reason = "two runs with one seed differ; draw from the rng that build() or start() is given"
    yield (repeatable := same("repeatable", reason, run))
    if role != "learner":
        part, reason = "any block size", "the results depend on where the blocks end"
        again = partial(run, SHORT_BLOCK)
    elif (watched := _asked_twice(recipe)) is not None:
        part, reason = "policy changes no state", "extra calls of policy() change the results"
        again = partial(run, None, watched)
    else:
        return
    if repeatable.verdict == "ok":
        yield same(part, reason, again)
    else:
        yield Verdict(role, part, "not reached")


def _asked_twice(recipe: Recipe) -> Any:
    """The learner, with the plain Python one at its core asked twice. None if it has none."""
    *wrappers, core = (slot for slot in recipe.parts if slot.startswith("learner"))
    learner = recipe.component(core)
    if not hasattr(learner, "policy"):
        return None
    learner = _AskedTwice(learner)
    for slot in reversed(wrappers):
        learner = recipe.parts[slot].make(base=learner)
    return learner


class _AskedTwice:
    def __init__(self, learner: Any) -> None:
        self._learner, self.fits = learner, fits(learner)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # a wrapper copies its base, and a copy begins empty
            raise AttributeError(name)
        return getattr(self._learner, name)

    def policy(self, *contexts: Floats) -> Any:
        first = np.array(self._learner.policy(*contexts))
        if not np.array_equal(first, second := self._learner.policy(*contexts)):
            raise Refusal("two calls of policy() in a row differ; return probabilities, not draws")
        return second
