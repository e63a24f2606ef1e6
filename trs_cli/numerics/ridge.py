"""Ridge regression on a bandit's features, refitted every round: all its learners' algebra.

Both feature maps make V = λI + Σφφᵀ block diagonal, with a block for each *group* of actions
that share their weights: one group of all actions, or a group for each. Within a block the
one-hot part is diagonal, D_a = λ + n_a. Eliminating it leaves a p × p matrix, whose Cholesky
factor is L. With m_a = Σ_a x / D_a and the gap g = L⁻¹x − L⁻¹m_a,

    φᵀV⁻¹b = Σ_a r / D_a + g·β        φᵀV⁻¹φ = 1 / D_a + g·g

where β = L⁻¹(Σ r x − Σ_a m_a Σ_a r). One elimination gives L, β and every L⁻¹m_a together.
"""

from typing import NamedTuple

import numpy as np

from trs_cli.core.interfaces import BanditTask, Floats, Play
from trs_cli.numerics.compiler import Size, compiled_in, kernel, length
from trs_cli.numerics.simd import LANES, load, spread, sqrt, store, where_above, zeros

TIE = 1e-12  # scores this close differ by rounding alone, and the lower action wins


class Regression(NamedTuple):
    """Rows and columns run over the context, then the group's actions; a last column is r."""

    sums: Floats  # [groups, p + members, columns]: Σφφᵀ and Σφr, the one-hot part left at 0
    counts: Floats  # [groups, members]: n_a
    factor: Floats  # [groups, p, columns]: Lᵀ, then L⁻¹Σ_a x for each action, then β
    scales: Floats  # [groups, p]: 1 / L_ii
    shares: Floats  # [groups, members]: 1 / D_a
    levels: Floats  # [groups, members]: Σ_a r / D_a
    sample: Floats  # [columns]: room for one (φ, r)
    ridge: float
    axes: Size  # p
    members: Size

    @classmethod
    def empty(cls, task: BanditTask, ridge: float) -> "Regression":
        groups = 1 if task.feature_map == "concatenated" else task.actions
        p, members = task.context_dim, task.actions // groups
        columns = p + members + 1
        return cls(
            sums=zeros(groups, p + members, columns),
            counts=np.zeros((groups, members)),
            factor=zeros(groups, p, columns),
            scales=np.zeros((groups, p)),
            shares=np.zeros((groups, members)),
            levels=np.zeros((groups, members)),
            sample=zeros(columns),
            ridge=ridge,
            axes=compiled_in(p),
            members=compiled_in(members),
        )


class Queries(NamedTuple):
    """The contexts at which a round's policy is wanted: the probes, then the round's own."""

    contexts: Floats  # [p, columns]
    whitened: Floats  # [groups, p, columns]: L⁻¹x
    means: Floats  # [A, columns]: φᵀV⁻¹b
    variances: Floats  # [A, columns]: φᵀV⁻¹φ
    at_zero: Floats  # [members, 2]: a group's means and variances at x = 0
    best: Floats  # [columns]: the chosen action
    own: int  # the column of the round's context

    @classmethod
    def at(cls, probes: Floats, model: Regression) -> "Queries":
        (count, p), (groups, members) = probes.shape, model.counts.shape
        contexts, whitened = zeros(p, count + 1), zeros(groups, p, count + 1)
        contexts[:, :count] = probes.T
        means, variances = zeros(2, groups * members, count + 1)
        return cls(
            contexts, whitened, means, variances, np.zeros((members, 2)), zeros(count + 1), count
        )


@kernel
def discount(model: Regression, kept: float) -> None:
    """Multiply the weight of every sample so far; 0 forgets them all."""
    rows = length(model.axes) + length(model.members)
    for g in range(len(model.sums)):
        for i in range(rows):
            for lane in range(0, rows + 1, LANES):
                store(model.sums, (g, i, lane), kept * load(model.sums, (g, i, lane)))
        for a in range(length(model.members)):
            model.counts[g, a] *= kept


@kernel
def add(model: Regression, context: Floats, action: int, reward: float, weight: float) -> None:
    """Add one sample, or with a weight of −1 take it back."""
    sums, sample, p, members = model.sums, model.sample, length(model.axes), length(model.members)
    g, a = divmod(action, members)
    for i in range(p):
        sample[i] = context[i]
    sample[p + members] = reward
    for lane in range(0, p + members + 1, LANES):
        row = weight * load(sample, (lane,))
        store(sums, (g, p + a, lane), load(sums, (g, p + a, lane)) + row)
        for i in range(p):
            store(sums, (g, i, lane), load(sums, (g, i, lane)) + context[i] * row)
    for i in range(p):
        sums[g, i, p + a] = sums[g, p + a, i]
    model.counts[g, a] += weight


@kernel
def fit(model: Regression) -> None:
    sums, factor, shares = model.sums, model.factor, model.shares
    groups, p, members = len(factor), length(model.axes), length(model.members)
    columns = p + members + 1
    for g in range(groups):
        for a in range(members):
            shares[g, a] = 1.0 / (model.ridge + model.counts[g, a])
            model.levels[g, a] = shares[g, a] * sums[g, p + a, p + members]
    for i in range(p):
        for g in range(groups):  # innermost, so that their square roots overlap in time
            for lane in range(i - i % LANES, columns, LANES):
                row = load(sums, (g, i, lane))
                for a in range(members):
                    row -= sums[g, p + a, i] * shares[g, a] * load(sums, (g, p + a, lane))
                for k in range(i):
                    row -= factor[g, k, i] * load(factor, (g, k, lane))
                store(factor, (g, i, lane), row)
            scale = 1.0 / np.sqrt(model.ridge + max(factor[g, i, i], 0.0))
            model.scales[g, i] = scale
            for lane in range(i - i % LANES, columns, LANES):
                store(factor, (g, i, lane), scale * load(factor, (g, i, lane)))


@kernel
def predict(model: Regression, queries: Queries, context: Floats) -> None:
    """Fill in the mean and variance of every action, at the probes and at this context."""
    p, columns = length(model.axes), queries.contexts.shape[1]
    for i in range(p):
        queries.contexts[i, queries.own] = context[i]
    for g in range(len(model.factor)):
        for i in range(p):
            for lane in range(0, columns, LANES):
                row = load(queries.contexts, (i, lane))
                for k in range(i):
                    row -= model.factor[g, k, i] * load(queries.whitened, (g, k, lane))
                store(queries.whitened, (g, i, lane), model.scales[g, i] * row)
        _moments(model, queries, g)


@kernel
def _moments(model: Regression, queries: Queries, g: int) -> None:
    """With w = L⁻¹x and c = L⁻¹m_a, the gap is w − c, and only w·c depends on both x and a."""
    factor, p, members = model.factor, length(model.axes), length(model.members)
    for a in range(members):
        mean, variance = model.levels[g, a], model.shares[g, a]
        for i in range(p):
            centre = model.shares[g, a] * factor[g, i, p + a]
            mean -= centre * factor[g, i, p + members]
            variance += centre * centre
        queries.at_zero[a, 0], queries.at_zero[a, 1] = mean, variance
    for lane in range(0, queries.contexts.shape[1], LANES):
        trend, square = spread(0.0), spread(0.0)
        for i in range(p):
            w = load(queries.whitened, (g, i, lane))
            trend += factor[g, i, p + members] * w
            square += w * w
        for a in range(members):
            cross, at = spread(0.0), (g * members + a, lane)
            for i in range(p):
                cross += factor[g, i, p + a] * load(queries.whitened, (g, i, lane))
            store(queries.means, at, queries.at_zero[a, 0] + trend)
            store(
                queries.variances,
                at,
                queries.at_zero[a, 1] + square - 2 * model.shares[g, a] * cross,
            )


@kernel
def choose(queries: Queries, exploration: float, play: Play, t: int) -> int:
    """Maximise mean + exploration·sqrt(variance), and return the choice at the round's context.

    At the probes this is the policy that followed round t − 1; at the context, round t's action.
    """
    actions, columns = queries.means.shape
    for lane in range(0, columns, LANES):
        highest, best = spread(-np.inf), spread(0.0)
        for a in range(actions):
            bonus = exploration * sqrt(load(queries.variances, (a, lane)))
            score = load(queries.means, (a, lane)) + bonus
            best = where_above(score, highest, a, best)
            highest = where_above(score, highest, score + TIE, highest)
        store(queries.best, (lane,), best)
    if t > 0:
        policy = play.policies[t - 1]
        for probe in range(len(policy)):
            policy[probe] = np.int32(queries.best[probe])
    action = int(queries.best[queries.own])
    if t < len(play.actions):
        play.actions[t] = action
    return action
