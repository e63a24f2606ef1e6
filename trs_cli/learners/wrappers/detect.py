"""Restarting when a change-point test fires, which needs no knowledge of the drift."""

from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from trs_cli.api import BanditTask, Task
from trs_cli.core import ranges
from trs_cli.learners.wrappers.detect_bandit import BanditDetectState
from trs_cli.learners.wrappers.detect_mdp import MDPDetectState, counts_shape
from trs_cli.learners.wrappers.wrapper import Wrapper


@dataclass
class Detect(Wrapper):
    """Restart the base when a CUSUM of the evidence for a change passes `threshold` nats."""

    threshold: Annotated[ranges.Number, Field(gt=0, le=500)]
    partial: bool

    def check_mdp_sizes(self, sizes: ranges.Sizes) -> None:
        counts_shape(sizes)

    def start(self, task: Task, rng: Generator) -> BanditDetectState | MDPDetectState:
        base = task.start_learner(self.base, rng)
        if isinstance(task, BanditTask):
            return BanditDetectState.of(base, task, self.threshold)
        return MDPDetectState.of(base, task, self.threshold, self.partial)
