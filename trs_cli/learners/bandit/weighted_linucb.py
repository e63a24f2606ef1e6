"""D-LinUCB as Russac, Vernade and Cappé (2019) state it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.api import BanditTask, Floats, Policy, Sample, Situation, compiled
from trs_cli.core import ranges
from trs_cli.jit.simd import DOUBLES, load, spread, sqrt, store, where_above, zeros
from trs_cli.learners.bandit.ridge import Samples, effective_window
from trs_cli.numerics.planning import TIE


class Radius(NamedTuple):
    """β_t = sqrt(λ)·S + σ·sqrt(2·log(1/δ) + d·log(1 + L²·Σγ²ⁱ / (λd))), times `exploration`."""

    bias: float
    noise: float
    confidence: float
    dimension: int
    growth: float

    @compiled
    def at(self, weight: float) -> float:
        volume = self.dimension * np.log1p(self.growth * weight)
        return self.bias + self.noise * np.sqrt(volume + self.confidence)


class WeightedLinUCBState(NamedTuple):
    """Each matrix is one group's block, as in `Samples`: the context, then the group's actions."""

    samples: Samples  # V
    squared: Samples  # Ṽ
    solved: Floats  # [groups, size, columns]: V⁻¹, and a last column θ = V⁻¹b
    covariance: Floats  # [groups, size, columns]: β_t²·V⁻¹ṼV⁻¹
    work: Floats  # [size, columns]
    queries: Floats  # [p, columns]: the probes, then one SIMD vector for the round's context
    chosen: Floats  # [columns]: the best action at each query
    weight: Floats  # [1]: Σγ²ⁱ
    radius: Radius
    ridge: float
    discount: float

    @compiled
    def plan(self, episode: int, policy: Policy) -> None:
        for g in range(len(self.solved)):
            self._invert(g)
            self._sandwich(g, self.radius.at(self.weight[0]) ** 2)
        for lane in range(0, len(policy.actions), DOUBLES):
            self._choose(lane)
        for probe in range(len(policy.actions)):
            policy.actions[probe] = np.int32(self.chosen[probe])

    @compiled
    def act(self, situation: Situation) -> int:
        lane = len(self.chosen) - DOUBLES
        for i in range(len(situation.context)):
            self.queries[i, lane] = situation.context[i]
        self._choose(lane)
        return int(self.chosen[lane])

    @compiled
    def forecast(self, action: int) -> tuple[float, float]:
        p, members = len(self.queries), self.samples.counts.shape[1]
        solved, a = self.solved[action // members], p + action % members
        x = self.queries[:, len(self.chosen) - DOUBLES]
        mean, leverage = solved[a, p + members], solved[a, a]
        for i in range(p):
            row = 2 * solved[a, i]
            for j in range(p):
                row += solved[i, j] * x[j]
            mean, leverage = mean + solved[i, p + members] * x[i], leverage + row * x[i]
        return mean, leverage

    @compiled
    def learn(self, sample: Sample) -> None:
        self.samples.discount(self.discount)
        self.samples.add(sample.context, sample.action, sample.reward, 1.0)
        self.squared.discount(self.discount**2)
        self.squared.add(sample.context, sample.action, 0.0, 1.0)
        self.weight[0] = self.discount**2 * self.weight[0] + 1

    @compiled
    def reset(self) -> None:
        self.samples.discount(0.0)
        self.squared.discount(0.0)
        self.weight[0] = 0.0

    @compiled
    def _invert(self, g: int) -> None:
        """Gauss–Jordan elimination of [V | b] in place. V is positive definite."""
        out = self.solved[g]
        _fill(self.samples, g, self.ridge, out)
        for i in range(len(out)):
            pivot, out[i, i] = 1.0 / out[i, i], 1.0
            for lane in range(0, out.shape[1], DOUBLES):
                store(out, (i, lane), pivot * load(out, (i, lane)))
            for j in range(len(out)):
                if j != i:
                    multiple, out[j, i] = out[j, i], 0.0
                    for lane in range(0, out.shape[1], DOUBLES):
                        store(
                            out, (j, lane), load(out, (j, lane)) - multiple * load(out, (i, lane))
                        )

    @compiled
    def _sandwich(self, g: int, scale: float) -> None:
        _fill(self.squared, g, self.ridge, self.covariance[g])
        _multiply(self.covariance[g], self.solved[g], 1.0, self.work)
        _multiply(self.solved[g], self.work, scale, self.covariance[g])

    @compiled
    def _choose(self, lane: int) -> None:
        (groups, size, _), p = self.solved.shape, len(self.queries)
        highest, chosen = spread(-np.inf), spread(0.0)
        for g in range(groups):
            theta, covariance = self.solved[g, :, size], self.covariance[g]
            linear, square = spread(0.0), spread(0.0)
            for i in range(p):
                x, row = load(self.queries, (i, lane)), spread(0.0)
                for j in range(i):
                    row += covariance[i, j] * load(self.queries, (j, lane))
                linear += theta[i] * x
                square += x * (2.0 * row + covariance[i, i] * x)
            for a in range(p, size):
                variance = square + covariance[a, a]
                for i in range(p):
                    variance += 2 * covariance[a, i] * load(self.queries, (i, lane))
                score = linear + theta[a] + sqrt(variance)
                chosen = where_above(score, highest, g * (size - p) + a - p, chosen)
                highest = where_above(score, highest, score + TIE, highest)
        store(self.chosen, (lane,), chosen)


@compiled
def _fill(samples: Samples, g: int, ridge: float, out: Floats) -> None:
    p = len(out) - samples.counts.shape[1]
    for i in range(len(out)):
        for lane in range(0, out.shape[1], DOUBLES):
            store(out, (i, lane), load(samples.sums, (g, i, lane)))
        out[i, i] += ridge + (samples.counts[g, i - p] if i >= p else 0.0)


@compiled
def _multiply(left: Floats, right: Floats, scale: float, out: Floats) -> None:
    for i in range(len(out)):
        for lane in range(0, out.shape[1], DOUBLES):
            row = spread(0.0)
            for k in range(len(out)):
                row += left[i, k] * load(right, (k, lane))
            store(out, (i, lane), scale * row)


@dataclass
class WeightedLinUCB:
    """The bonus is β_t·sqrt(φᵀV⁻¹ṼV⁻¹φ), where Ṽ is V with the discount squared."""

    ridge: ranges.Ridge
    discount: ranges.PositiveShare
    exploration: ranges.Scale
    noise: ranges.Scale
    weight_bound: ranges.Scale
    feature_bound: ranges.Scale
    failure_probability: ranges.PositiveShare

    fits = ("bandit",)
    function_class = "linear"

    def start(self, task: BanditTask, rng: Generator) -> WeightedLinUCBState:
        self.forgets_after = effective_window(self.discount)
        samples, probes, d = Samples.empty(task), task.probe_contexts, task.dimension
        radius = Radius(
            bias=self.exploration * math.sqrt(self.ridge) * self.weight_bound,
            noise=float(self.exploration * self.noise),
            confidence=-2 * math.log(self.failure_probability),
            dimension=d,
            growth=self.feature_bound**2 / (self.ridge * d),
        )
        shape, columns = samples.sums.shape, len(zeros(len(probes))) + DOUBLES
        queries = zeros(task.context_dim, columns)
        queries[:, : len(probes)] = probes.T
        return WeightedLinUCBState(
            samples,
            squared=Samples.empty(task),
            solved=zeros(*shape),
            covariance=zeros(*shape),
            work=zeros(*shape[1:]),
            queries=queries,
            chosen=zeros(columns),
            weight=np.zeros(1),
            radius=radius,
            ridge=float(self.ridge),
            discount=float(self.discount),
        )
