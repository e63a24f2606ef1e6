import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trs_cli.analysis.statistics import growth_exponent, interval, undominated


def test_a_t_interval_by_hand():
    half = 4.302653 / np.sqrt(3)  # the tabulated quantile for two degrees of freedom
    found = interval([(0, 0.0), (0, 2.0), (1, 2.0), (2, 3.0)])
    assert found == pytest.approx((2, 2 - half, 2 + half, 3))


def test_intervals_cover_the_truth_although_a_seed_has_many_trials():
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        values = 3 + rng.standard_normal((5, 1)) + 0.3 * rng.standard_normal((5, 9))
        found = interval((seed, value) for seed, row in enumerate(values) for value in row)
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
    assert np.isnan(interval([(0, 0.3), (1, 0.1 + 0.2)]).low)
