"""D-LinUCB as Russac, Vernade and Cappé (2019) state it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Floats, Ints, Play, Pulls
from trs_cli.learners.bandit.linear import LinearLearner
from trs_cli.numerics import ridge
from trs_cli.numerics.compiler import kernel, length
from trs_cli.numerics.ridge import Queries, Regression
from trs_cli.numerics.simd import LANES, load, spread, store, zeros


@dataclass
class WeightedLinUCB(LinearLearner):
    """The bonus is β_t·sqrt(φᵀV⁻¹ṼV⁻¹φ), where Ṽ is V with the discount squared."""

    discount: ranges.PositiveShare
    exploration: ranges.Scale
    noise: ranges.Scale
    weight_bound: ranges.Scale
    feature_bound: ranges.Scale
    failure_probability: ranges.PositiveShare

    def start(self, task: BanditTask, rng: Generator) -> None:
        super().start(task, rng)
        self.squared = Regression.empty(task, self.ridge)

    def _fill(self, pulls: Pulls, queries: Queries, play: Play) -> None:
        radii = self._radii(pulls.first + np.arange(len(pulls.contexts) + 1))
        work = zeros(self.model.sums.shape[1], LANES)
        _play(pulls, self.model, self.squared, queries, self.discount, radii, work, play)

    def _radii(self, samples: Ints) -> Floats:
        """β_t = sqrt(λ)·S + σ·sqrt(2·log(1/δ) + d·log(1 + L²(1 − γ²ᵗ) / (λd(1 − γ²))))."""
        decay, d = self.discount**2, self.task.dimension
        weight = (1 - decay**samples) / (1 - decay) if decay < 1 else samples
        volume = d * np.log1p(self.feature_bound**2 * weight / (self.ridge * d))
        deviation = self.noise * np.sqrt(volume - 2 * np.log(self.failure_probability))
        return self.exploration * (np.sqrt(self.ridge) * self.weight_bound + deviation)


@kernel
def _play(
    pulls: Pulls,
    model: Regression,
    squared: Regression,
    queries: Queries,
    discount: float,
    radii: Floats,
    work: Floats,
    play: Play,
) -> None:
    rounds, (groups, members) = len(pulls.contexts), model.counts.shape
    for t in range(rounds + 1):
        context = pulls.contexts[min(t, rounds - 1)]
        ridge.fit(model)
        ridge.predict(model, queries, context)
        for action in range(groups * members):
            for lane in range(0, queries.variances.shape[1], LANES):
                _solve(model, queries, action, lane, work)
                variance = _squared_norm(squared, action // members, work)
                store(queries.variances, (action, lane), variance)
        action = ridge.choose(queries, radii[t], play, t)
        if t < rounds:
            ridge.discount(model, discount)
            ridge.add(model, context, action, pulls.rewards[t, action], 1.0)
            ridge.discount(squared, discount**2)
            ridge.add(squared, context, action, 0.0, 1.0)


@kernel
def _solve(model: Regression, queries: Queries, action: int, lane: int, z: Floats) -> None:
    """z = V⁻¹φ for one action at some of the queries, by back substitution."""
    members, p = length(model.members), length(model.axes)
    g, a = divmod(action, members)
    for i in range(p - 1, -1, -1):
        row = load(queries.whitened, (g, i, lane)) - model.shares[g, a] * model.factor[g, i, p + a]
        for k in range(i + 1, p):
            row -= model.factor[g, i, k] * load(z, (k, 0))
        store(z, (i, 0), model.scales[g, i] * row)
    for other in range(members):
        row = spread(1.0 if other == a else 0.0)
        for i in range(p):
            row -= model.sums[g, p + other, i] * load(z, (i, 0))
        store(z, (p + other, 0), model.shares[g, other] * row)


@kernel
def _squared_norm(model: Regression, g: int, z: Floats) -> Floats:
    """zᵀṼz, from the triangle below the diagonal."""
    p, total = length(model.axes), spread(0.0)
    for i in range(len(z)):
        below = spread(0.0)
        for k in range(min(i, p)):
            below += model.sums[g, i, k] * load(z, (k, 0))
        diagonal = model.ridge + (model.sums[g, i, i] if i < p else model.counts[g, i - p])
        total += load(z, (i, 0)) * (2.0 * below + diagonal * load(z, (i, 0)))
    return total
