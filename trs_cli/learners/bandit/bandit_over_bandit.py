"""Bandit over Bandit (Cheung, Simchi-Levi and Zhu): it needs no knowledge of the drift."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Play, Pulls
from trs_cli.learners.bandit.linear import LinearLearner
from trs_cli.learners.bandit.linucb import Memory, play_linucb
from trs_cli.numerics.ridge import Queries


@dataclass
class BanditOverBandit(LinearLearner):
    """Restart sliding-window LinUCB every d^(2/3)·sqrt(T) rounds, with a window picked by EXP3.

    The geometric grid of windows begins not at 1 but at d^(2/3)·T^(1/3), the best for a path
    length of sqrt(T). EXP3 has too few periods to learn that shorter ones cannot identify θ.
    """

    exploration: ranges.Scale

    def start(self, task: BanditTask, rng: Generator) -> None:
        super().start(task, rng)
        self.period = max(1, int(task.dimension ** (2 / 3) * math.sqrt(task.episodes)))
        shortest = max(1, int(task.dimension ** (2 / 3) * task.episodes ** (1 / 3)))
        arms = math.ceil(math.log(self.period / shortest)) + 1
        self.windows = np.geomspace(shortest, self.period, arms).round().astype(int)
        periods = math.ceil(task.episodes / self.period)
        self.mixing = min(1.0, math.sqrt(arms * math.log(arms) / ((math.e - 1) * periods)))
        self.log_weights = np.zeros(arms)
        self._pick_window()

    def _pick_window(self) -> None:
        weights = np.exp(self.log_weights - self.log_weights.max())
        self.chances = (1 - self.mixing) * weights / weights.sum() + self.mixing / len(weights)
        self.arm = self.rng.choice(len(weights), p=self.chances)
        self.memory = Memory.of(self.task, 1.0, int(self.windows[self.arm]), self.period)
        self.earned: list[float] = []

    def _fill(self, pulls: Pulls, queries: Queries, play: Play) -> None:
        start, rounds = 0, len(pulls.contexts)
        while start < rounds:
            now = slice(start, min(rounds, start + self.period - len(self.earned)))
            part = Pulls(pulls.contexts[now], pulls.rewards[now], pulls.probes, pulls.first + start)
            played = Play(play.actions[now], play.policies[now])
            play_linucb(part, self.model, queries, self.memory, self.exploration, played)
            self.earned += part.rewards[np.arange(len(played.actions)), played.actions].tolist()
            if len(self.earned) == self.period:
                estimate = math.fsum(self.earned) / self.period / self.chances[self.arm]
                self.log_weights[self.arm] += self.mixing * estimate / len(self.windows)
                self._pick_window()
            start = now.stop
