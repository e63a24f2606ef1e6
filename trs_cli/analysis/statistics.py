"""Intervals, Pareto sets and growth rates. Nothing here knows of trials or plots."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from trs_cli.core.interfaces import Flags, Floats

CONFIDENCE = 0.95
ROUNDING = 1e-12


class Interval(NamedTuple):
    mean: float
    low: float
    high: float
    seeds: int


def interval(values: Iterable[tuple[Hashable, float]]) -> Interval:
    """A t interval for the mean of (seed, value) pairs.

    The values of one seed share their random numbers, so they count as one observation. The ends
    are NaN with a single seed, and where the seeds change nothing, which is one observation too.
    """
    from scipy.special import stdtrit  # slow to load, and most tables do without

    means = _seed_means(values)
    count, mean, half = len(means), float(means.mean()), math.nan
    if _differ(means):
        quantile = stdtrit(count - 1, (1 + CONFIDENCE) / 2)
        half = float(quantile * means.std(ddof=1) / math.sqrt(count))
    return Interval(mean, mean - half, mean + half, count)


def is_constant(values: Iterable[tuple[Hashable, float]]) -> bool:
    """Whether these (seed, value) pairs have several seeds, and all give the same mean."""
    means = _seed_means(values)
    return len(means) > 1 and not _differ(means)


def undominated(points: Floats) -> Flags:
    """The points [n, d] that no other equals or beats in every coordinate and beats in one."""
    kept = np.zeros(len(points), bool)
    for i in np.lexsort(points.T):  # whatever dominates a point comes before it
        rivals = points[kept]
        kept[i] = not ((rivals <= points[i]).all(axis=1) & (rivals < points[i]).any(axis=1)).any()
    return kept


def growth_exponent(sizes: Floats, values: Floats) -> float:
    """The least-squares b in value ≈ a·size^b."""
    if len(set(sizes)) < 2 or (values <= 0).any():
        return math.nan
    return float(np.polyfit(np.log(sizes), np.log(values), 1)[0])


def _seed_means(values: Iterable[tuple[Hashable, float]]) -> Floats:
    by_seed = defaultdict(list)
    for seed, value in values:
        by_seed[seed].append(value)
    return np.array([sum(own) / len(own) for own in by_seed.values()])


def _differ(means: Floats) -> bool:
    return bool(np.ptp(means) > ROUNDING * np.abs(means).max())
