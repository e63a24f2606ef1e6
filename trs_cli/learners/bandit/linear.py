"""What the learners that fit a linear model share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Play, Pulls
from trs_cli.numerics.ridge import Queries, Regression


@dataclass
class LinearLearner(ABC):
    """A subclass's kernel runs for t = 0..n. Each turn fits the model once, and uses it both
    for the policy that followed round t − 1 and for the action of round t.
    """

    ridge: ranges.Ridge

    fits = ("bandit",)

    def start(self, task: BanditTask, rng: Generator) -> None:
        ranges.check_size(task.dimension * task.context_dim, "environment.actions and context_dim")
        self.task, self.rng = task, rng
        self.model = Regression.empty(task, self.ridge)

    def play_block(self, pulls: Pulls) -> Play:
        rounds, probes = len(pulls.contexts), len(pulls.probes)
        play = Play(np.empty(rounds, np.intp), np.empty((rounds, probes), np.int16))
        self._fill(pulls, Queries.at(pulls.probes, self.model), play)
        return play

    @abstractmethod
    def _fill(self, pulls: Pulls, queries: Queries, play: Play) -> None: ...
