"""Linear Thompson sampling from the discounted posterior."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Floats, Play, Pulls
from trs_cli.learners.bandit.linear import LinearLearner
from trs_cli.numerics import ridge
from trs_cli.numerics.compiler import kernel, length
from trs_cli.numerics.ridge import Queries, Regression


@dataclass
class Thompson(LinearLearner):
    """After each update draw θ ~ N(V⁻¹b, v²V⁻¹); the next policy is greedy in that draw."""

    exploration: ranges.Scale
    discount: ranges.PositiveShare

    def start(self, task: BanditTask, rng: Generator) -> None:
        super().start(task, rng)
        self.noise = self._draw(1)

    def _draw(self, rounds: int) -> Floats:
        return self.exploration * self.rng.standard_normal((rounds, *self.model.sums.shape[:2]))

    def _fill(self, pulls: Pulls, queries: Queries, play: Play) -> None:
        self.noise = np.concatenate([self.noise[-1:], self._draw(len(pulls.contexts))])
        _play(pulls, self.model, queries, self.discount, self.noise, play)


@kernel
def _play(
    pulls: Pulls, model: Regression, queries: Queries, discount: float, noise: Floats, play: Play
) -> None:
    rounds = len(pulls.contexts)
    for t in range(rounds + 1):
        context = pulls.contexts[min(t, rounds - 1)]
        ridge.fit(model)
        _perturb(model, noise[t])
        ridge.predict(model, queries, context)
        action = ridge.choose(queries, 0.0, play, t)
        if t < rounds:
            ridge.discount(model, discount)
            ridge.add(model, context, action, pulls.rewards[t, action], 1.0)


@kernel
def _perturb(model: Regression, noise: Floats) -> None:
    """In the fit's coordinates the posterior is white: β ~ N(·, I), each level ~ N(·, 1/D_a)."""
    p, members = length(model.axes), length(model.members)
    for g in range(len(model.factor)):
        for i in range(p):
            model.factor[g, i, p + members] += noise[g, i]
        for a in range(members):
            model.levels[g, a] += noise[g, p + a] * np.sqrt(model.shares[g, a])
