"""Intervals, Pareto sets and growth rates. Nothing here knows of trials or plots."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from trs_cli.core.arrays import Flags, Floats

TAIL = 0.025  # on each side of a 95% interval
ROUNDING = 1e-12

Statistic = Literal["mean", "median"]
BySeed = Iterable[tuple[Hashable, float]]  # the trials' seeds and values


class Interval(NamedTuple):
    """An estimate with its 95% interval, in which each seed counts as one observation.

    The trials of one seed share their random numbers, so they are not independent. `low` and
    `high` are NaN where the seeds are too few, or all give the same value.
    """

    value: float
    low: float
    high: float
    seeds: int
    method: str = "t"  # or "order-statistic", "binomial" or "bootstrap"

    @property
    def fewest_seeds(self) -> int:
        """The fewest seeds that give an interval. For a median, five cover only 94%."""
        return 6 if self.method == "order-statistic" else 2

    def within(self, least: float, most: float) -> "Interval":
        low, high = np.clip([self.low, self.high], least, most).tolist()
        return self._replace(low=low, high=high)

    def without_ends(self) -> "Interval":
        return self._replace(low=math.nan, high=math.nan)


def of_mean(values: BySeed) -> Interval:
    """The mean of the seeds' means, with Student's t interval."""
    from scipy.special import stdtrit  # slow to load, and most tables do without

    means = _seed_means(values)
    count, mean, half = len(means), float(means.mean()), math.nan
    if _differ(means):
        half = float(stdtrit(count - 1, 1 - TAIL) * means.std(ddof=1) / math.sqrt(count))
    return Interval(mean, mean - half, mean + half, count)


def of_median(values: BySeed) -> Interval:
    """The median of the trials, between the k-th least and the k-th largest of n seeds' values.

    Where a seed has several trials, the ends leave out the same share of all the trials, (k − 1)/n.
    That is exact if a seed's trials are all alike, and errs on the wide side otherwise.
    """
    seeds, numbers = zip(*values, strict=True)
    ranked, count = np.sort(numbers), len(set(seeds))
    found = Interval(float(np.median(ranked)), math.nan, math.nan, count, "order-statistic")
    if not (rank := _rank(count)) or math.isnan(found.value):
        return found
    outside = (rank - 1) * len(ranked) // count
    return found._replace(low=float(ranked[outside]), high=float(ranked[-1 - outside]))


def of_resamples(values: BySeed, statistic: Statistic) -> Interval:
    """For seeds that are bootstrap resamples of one data set.

    Their standard deviation is itself the standard error, so more seeds do not narrow the interval.
    """
    pairs = list(values)
    mean, centre = of_mean(pairs), INTERVALS[statistic](pairs).value
    half = (mean.high - mean.value) * math.sqrt(mean.seeds + 1)  # t·s·sqrt(1 + 1/n)
    return Interval(centre, centre - half, centre + half, mean.seeds, "bootstrap")


def of_share(values: BySeed) -> Interval:
    """The share of ones among values of 0 or 1, with Clopper and Pearson's interval over seeds."""
    means = _seed_means(values)
    count, yes = len(means), float(means.sum())
    if count == 1:
        return Interval(yes, math.nan, math.nan, count, "binomial")
    from scipy.special import betaincinv  # slow to load, and a single trial does without

    low = float(betaincinv(yes, count - yes + 1, TAIL)) if yes != 0 else 0.0
    high = float(betaincinv(yes + 1, count - yes, 1 - TAIL)) if yes != count else 1.0
    return Interval(yes / count, low, high, count, "binomial")


def of_share_difference(values: BySeed) -> Interval:
    """p₊ − p₋ for paired differences of +1, 0 or −1, within [low₊ − high₋, high₊ − low₋]."""
    pairs = list(values)
    gains, losses = (
        of_share((seed, float(np.maximum(sign * value, 0))) for seed, value in pairs)
        for sign in (1, -1)
    )
    low, high = gains.low - losses.high, gains.high - losses.low
    return gains._replace(value=gains.value - losses.value, low=low, high=high)


INTERVALS = {"mean": of_mean, "median": of_median}


def is_constant(values: BySeed) -> bool:
    """Whether these (seed, value) pairs have several seeds, and all give the same mean."""
    means = _seed_means(values)
    return len(means) > 1 and not _differ(means)


def undominated(points: Floats) -> Flags:
    """A mask of the Pareto-optimal rows of `points` [n, d], where lower is better."""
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


@cache
def _rank(count: int) -> int:
    """The largest k for which the k-th least value exceeds the median with chance TAIL at most."""
    from scipy.special import bdtr

    return int((bdtr(np.arange(count), count, 0.5) <= TAIL).sum())


def _seed_means(values: BySeed) -> Floats:
    by_seed = defaultdict(list)
    for seed, value in values:
        by_seed[seed].append(value)
    return np.array([sum(values) / len(values) for values in by_seed.values()])


def _differ(means: Floats) -> bool:
    return bool(np.ptp(means) > ROUNDING * np.abs(means).max())
