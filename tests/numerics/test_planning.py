import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles import mdp as plain
from trs_cli.core.interfaces import Models
from trs_cli.core.segments import Segments
from trs_cli.numerics import planning


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 3), st.sampled_from([0.0, 0.8, 1.0]))
def test_values_equal_brute_force(seed, horizon, discount):
    rng = np.random.default_rng(seed)
    models = Models(rng.dirichlet([1, 1], (1, 2, 2)), rng.random((1, 2, 2)))
    initial, chances = rng.dirichlet([1, 1]), rng.dirichlet([1, 1], (1, horizon, 2))
    greedy = planning.optimal_q(models, horizon, discount).argmax(axis=-1)
    for policy, expected in [
        (chances, plain.value(*models.part(0), initial, chances[0], discount)),
        (greedy, plain.best_value(*models.part(0), initial, horizon, discount)),
    ]:
        assert planning.policy_values(models, policy, initial, discount) == pytest.approx(expected)


def test_the_last_segment_takes_the_remainder():
    assert Segments(8, 3).segment(np.arange(8)).tolist() == [0, 0, 1, 1, 2, 2, 2, 2]


def test_gradual_drift_glides_through_the_same_values():
    glide = Segments(5, 3, gradual=True).at(np.array([0.0, 4, 2]), np.arange(5))
    assert glide.tolist() == [0, 2, 4, 3, 2]
