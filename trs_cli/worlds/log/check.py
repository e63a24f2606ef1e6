"""Whether a log can speak for a target, and whether its model agrees with the log."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trs_cli.api import Floats
from trs_cli.core import estimators
from trs_cli.core.messages import Refusal
from trs_cli.worlds.log.model import AT_ONCE, LOGISTIC, Regression
from trs_cli.worlds.table.replay import Target
from trs_cli.worlds.table.rows import Rows

FEWEST = 50  # the effective sample size that a target needs in each segment
LEAST_COVERED = 0.5  # the mean importance weight is the share of contexts at which it was played
MOST_ROWS = 100_000  # that the propensities are fitted to, and that are held out in each half
LEAST_PROPENSITY = 1e-4  # of an estimated one
Z = 1.96


class Value(NamedTuple):
    """A policy's mean reward, by the model and doubly robust (Dudík, Langford and Li, 2011)."""

    direct: float
    robust: float
    error: float  # of that estimate
    disagrees: bool

    @classmethod
    def of(cls, direct: Floats, corrections: Floats) -> "Value":
        """From each held-out row's μ̂(x, π), and its π(a | x)/p · (r − μ̂(x, a))."""
        root, robust = np.sqrt(len(direct)), direct + corrections
        disagrees = abs(corrections.mean()) > Z * corrections.std() / root + 1e-9
        return cls(direct.mean(), robust.mean(), robust.std() / root, disagrees)

    def __str__(self) -> str:
        low, high = self.robust - Z * self.error, self.robust + Z * self.error
        return f"{self.direct:#.3g} against {self.robust:#.3g} [{low:#.3g}, {high:#.3g}]"


def checked(regression: Regression, target: Target, name: str) -> list[str]:
    """Notes on the model's check. Each half of the rows is held out from a fit to the other."""
    log, rng = regression.log, np.random.default_rng(0)
    actions, rewards, given = log.outcomes
    propensities = _estimated_propensities(log, rng) if given is None else given
    _check_support(regression, target, propensities, name)

    halves, terms = rng.permutation(len(rewards)) % 2, []
    for half in (0, 1):
        fitted = regression.fit(1.0 * (halves != half), 0, f"half {half + 1} to check the model")
        held = np.sort(rng.permutation(np.flatnonzero(halves == half))[:MOST_ROWS])
        for rows in np.array_split(held, len(held) * len(log.actions) // AT_ONCE + 1):
            means, each = regression.in_their_segments(fitted, rows), np.arange(len(rows))
            best = np.where(target.allowed(rows), means, -1).argmax(axis=1)
            errors = (rewards[rows] - means[each, actions[rows]]) / propensities[rows]
            of_target = means[each, best], errors * (actions[rows] == best)
            weights = (actions[rows] == best) / propensities[rows]
            terms.append([*of_target, means.mean(axis=1), errors / len(log.actions), weights])
    direct, corrections, uniform, its_corrections, weights = np.hstack(terms)
    size = _effective_size(weights.sum(), (weights**2).sum())
    best_allowed = "'s best action by the model" if target.sets.sum(axis=1).max() > 1 else ""
    values = Value.of(direct, corrections), Value.of(uniform, its_corrections)
    estimated = ", by estimated propensities" * (given is None)
    notes = [
        f"Check of the model for {name}: its mean reward against the doubly robust estimate on "
        f"{len(direct):,} held-out rows, with its 95% interval{estimated}. "
        f"The target{best_allowed}: {values[0]}, with an effective sample size of {size:,.0f}. "
        f"The uniform policy: {values[1]}."
    ]
    if any(value.disagrees for value in values):
        own_models = "leave out environment.items, " * (regression.items is not None)
        notes.append(
            f"Warning: the model for {name} disagrees with the log by more than its sampling "
            f"error; {own_models}try another environment.model, or add environment.segments."
        )
    return notes


def _effective_size(sums: ArrayLike, squares: ArrayLike) -> Floats:
    """(Σw)² / Σw², from those sums of the importance weights; 0 if every weight is 0."""
    return np.square(sums) / np.maximum(squares, 1e-300)


def _check_support(regression: Regression, target: Target, chances: Floats, name: str) -> None:
    """Refuse a small effective sample for a uniform choice among allowed actions."""
    actions = regression.log.outcomes.actions
    weights = target.sets[target.of, actions] / target.sets.sum(axis=1)[target.of] / chances
    segment = regression.segments.segment(np.arange(len(actions)))
    sums, squares = np.bincount(segment, weights), np.bincount(segment, weights**2)
    sizes = _effective_size(sums, squares)
    hardly = f"{name}: the log hardly played this target: its effective sample size is"
    if sizes.min() < FEWEST:
        where = f" in segment {sizes.argmin() + 1}" * (len(sizes) > 1)
        raise Refusal(f"{hardly} {sizes.min():.0f}{where}, and {FEWEST} are needed")
    size = _effective_size(sums.sum(), squares.sum())
    if weights.mean() < LEAST_COVERED:
        raise Refusal(
            f"{hardly} {size:,.0f}, but by the propensities that covers only "
            f"{weights.mean():.0%} of the contexts"
        )


def _estimated_propensities(log: Rows, rng: np.random.Generator) -> Floats:
    """By a multinomial logistic regression of the action on the context."""
    actions = log.outcomes.actions
    if log.width == 0:
        return np.bincount(actions)[actions] / len(actions)
    each_once = np.unique(actions, return_index=True)[1]
    sample = np.union1d(rng.permutation(len(actions))[:MOST_ROWS], each_once)
    settings = {"_target_": LOGISTIC["_target_"], "max_iter": 1_000}
    policy = estimators.estimator("environment.model", settings, 0)
    policy.fit(log.contexts(sample), actions[sample])
    pieces = len(actions) * max(log.width, len(log.actions)) // AT_ONCE + 1
    chances = [
        policy.predict_proba(log.contexts(rows))[np.arange(len(rows)), actions[rows]]
        for rows in np.array_split(np.arange(len(actions)), pieces)
    ]
    return np.concatenate(chances).clip(LEAST_PROPENSITY)
