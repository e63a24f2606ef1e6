"""Keeping a policy until the data have grown enough to be worth another."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Flags, Floats, Policy, Task
from trs_cli.learners.wrappers.growth import Counts, Volume
from trs_cli.learners.wrappers.wrapper import Wrapper
from trs_cli.numerics.compiler import method
from trs_cli.steps.learner import AnyLearner, Sample
from trs_cli.steps.start import start_learner

GROWTH = {"volume": 1.0, "counts": 0.5, "sample": 0.5}


class Waiting(NamedTuple):
    base: AnyLearner
    data: Counts | Volume
    factor: float
    horizon: int
    due: Flags  # [1]
    restarts: Floats  # [1]: set by a base that restarts by itself

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        if self.due[0]:
            self.base.plan(episode, policy)
            self.data.mark()
            self.due[0] = False

    @method
    def learn(self, sample: Sample) -> None:
        self.base.learn(sample)
        self.due[0] |= self.data.add(sample) >= self.factor
        if self.restarts[0]:
            self._begin_again()

    @method
    def reset(self) -> None:
        self.base.reset()
        self._begin_again()

    @method
    def forget(self, h: int) -> bool:
        self.data.clear(h)
        self.due[0] = True
        return self.base.forget(h)

    @method
    def _begin_again(self) -> None:
        for h in range(self.horizon):
            self.data.clear(h)
        self.due[0] = True


@dataclass
class Lazy(Wrapper):
    """The base learns from every sample, but plans only when `measure` has grown by `growth`."""

    measure: Literal["auto", "volume", "counts", "sample"]
    growth: ranges.Scale | None

    def start(self, task: Task, rng: Generator) -> Waiting:
        base = start_learner(self.base, task, rng)
        measure = _suited(task) if self.measure == "auto" else self.measure
        data = Volume.of(task) if measure == "volume" else Counts.of(task, measure == "sample")
        factor = 1.0 + (GROWTH[measure] if self.growth is None else self.growth)
        restarts = task.series("restarts") if "restarts" in task._stage.series else np.zeros(1)
        return Waiting(base, data, factor, task.horizon, np.ones(1, bool), restarts)


def _suited(task: Task) -> str:
    """The measure for the innermost learner. A linear class without features is a table."""
    function_class = getattr(task._stage.learners[-1], "function_class", None)
    if function_class == "linear" and (isinstance(task, BanditTask) or task.features is not None):
        return "volume"
    return "counts" if function_class in ("linear", "tabular") else "sample"
