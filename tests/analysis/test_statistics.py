import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from trs_cli.analysis.statistics import (
    growth_exponent,
    of_mean,
    of_median,
    of_resamples,
    of_share,
    of_share_difference,
    undominated,
)


def test_a_t_interval_by_hand():
    half = 4.302653 / np.sqrt(3)  # the tabulated quantile for two degrees of freedom
    found = of_mean([(0, 0.0), (0, 2.0), (1, 2.0), (2, 3.0)])
    assert found[:4] == pytest.approx((2, 2 - half, 2 + half, 3))


def test_intervals_cover_the_truth_although_a_seed_has_many_trials():
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        values = 3 + rng.standard_normal((5, 1)) + 0.3 * rng.standard_normal((5, 9))
        found = of_mean((seed, value) for seed, row in enumerate(values) for value in row)
        covered.append(found.low <= 3 <= found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=40))
def test_the_pareto_set_equals_brute_force(points):
    expected = [not any(q != p and all(np.less_equal(q, p)) for q in points) for p in points]
    assert undominated(np.array(points, float)).tolist() == expected


def test_the_exponent_of_a_power_law():
    sizes = np.array([10.0, 100, 5000])
    assert growth_exponent(sizes, 7 * sizes ** (2 / 3)) == pytest.approx(2 / 3)


def test_rounding_is_no_spread():
    assert np.isnan(of_mean([(0, 0.3), (1, 0.1 + 0.2)]).low)


@pytest.mark.parametrize(("count", "rank"), [(6, 1), (10, 2), (20, 6), (40, 14), (100, 40)])
def test_a_medians_interval_has_the_tabulated_ranks(count, rank):
    found = of_median(enumerate(np.random.default_rng(0).permutation(count) + 1.0))
    assert found[:3] == ((count + 1) / 2, rank, count + 1 - rank)


def test_five_seeds_give_a_median_no_interval_however_many_trials_they_have():
    found = of_median((trial % 5, trial) for trial in range(45))
    assert found.value == 22 and np.isnan(found.low)


@pytest.mark.parametrize("within", [0.0, 0.3, 10.0])
def test_a_medians_interval_covers_the_truth_although_a_seed_has_many_trials(within):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        values = np.exp(rng.standard_normal((17, 1)) + within * rng.standard_normal((17, 3)))
        found = of_median((seed, value) for seed, row in enumerate(values) for value in row)
        covered.append(found.low <= 1 <= found.high)
    assert np.mean(covered) > 0.935


@pytest.mark.parametrize("yes", [0, 1, 37, 40])
def test_a_shares_interval_is_clopper_and_pearsons(yes):
    found = of_share((seed, 1.0 * (seed < yes)) for seed in range(40))
    assert found[:3] == pytest.approx((yes / 40, *binomtest(yes, 40).proportion_ci()))
    assert of_share((trial % 40, 1.0 * (trial % 40 < yes)) for trial in range(360)) == found


def test_equal_shares_may_still_differ_by_chance():
    half = binomtest(0, 10).proportion_ci().high
    assert of_share_difference((s, 0.0) for s in range(10))[:3] == pytest.approx((0, -half, half))
    assert of_share_difference(enumerate([1.0] * 9 + [-1.0])).value == pytest.approx(0.8)


@pytest.mark.parametrize("seeds", [5, 60])
def test_an_interval_over_resamples_covers_the_truth_however_many_there_are(seeds):
    rng, covered = np.random.default_rng(0), []
    for sample in rng.standard_normal((600, 200)):
        means = list(enumerate(rng.choice(sample, (seeds, 200)).mean(axis=1)))
        found = of_resamples(means, "mean"), of_resamples(means, "median"), of_mean(means)
        covered.append([one.low <= 0 <= one.high for one in found])
    by_mean, by_median, as_if_independent = np.mean(covered, axis=0)
    assert [by_mean, by_median] == pytest.approx([0.95, 0.95], abs=0.025)
    assert as_if_independent < 0.75


def test_the_interval_of_resamples_covers_as_often_as_it_says():
    """Each seed's value is the mean of a bootstrap resample of one sample, whose truth is 0."""
    rng, covered = np.random.default_rng(0), []
    for sample in rng.standard_normal((1000, 100)):
        found = of_resamples(enumerate(rng.choice(sample, (10, 100)).mean(axis=1)), "mean")
        covered.append(found.low < 0 < found.high)
    assert 0.93 < np.mean(covered) < 0.97
