"""Forgetting when the world is seen to change, which needs no knowledge of the drift."""

from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Task
from trs_cli.learners.wrappers.cell_watch import CellWatch, counts_shape
from trs_cli.learners.wrappers.residual_watch import ResidualWatch
from trs_cli.learners.wrappers.wrapper import Wrapper
from trs_cli.steps.start import start_learner


@dataclass
class Detect(Wrapper):
    """Restart the base when a CUSUM of the evidence for a change passes `threshold` nats."""

    threshold: Annotated[ranges.Number, Field(gt=0, le=500)]
    partial: bool

    def _check_sizes(self, sizes: ranges.Sizes) -> None:
        counts_shape(sizes)

    def start(self, task: Task, rng: Generator) -> ResidualWatch | CellWatch:
        base = start_learner(self.base, task, rng)
        if isinstance(task, BanditTask):
            return ResidualWatch.of(base, task, self.threshold)
        return CellWatch.of(base, task, self.threshold, self.partial)
