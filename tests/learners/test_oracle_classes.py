"""LSVI over a kernel, and over any regression oracle."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import assert_close, build, measured, run
from trs_cli import Refusal
from trs_cli.learners.mdp.function_classes import Linear
from trs_cli.learners.mdp.kernels import kernel_features
from trs_cli.learners.mdp.regressors import oracle_of, reach

SMALL = (
    "environment=random_mdp environment.states=3 environment.actions=2 environment.horizon=2 "
    "environment.rank=3 environment.segments=1 teacher=none"
)
RIDGE = {"_target_": "sklearn.linear_model.Ridge", "alpha": 0.01, "fit_intercept": False}


def test_the_kernel_class_is_kernel_ridge_regression_on_the_samples():
    rng = np.random.default_rng(0)
    places, cells = rng.random((7, 2)), rng.integers(6, size=20)
    targets, fit, widths = rng.random(20), np.zeros(7), np.zeros(7)
    functions = Linear.of(kernel_features(places, "rbf", 0.3))
    functions.set_counts(0, np.bincount(cells, minlength=7).astype(float))
    functions.regress(np.bincount(cells, targets, 7), 9.0, fit)
    functions.widths(fit, 0.25, 9.0, widths)

    k = np.exp(-((places[:, None] - places[cells]) ** 2).sum(axis=-1) / (2 * 0.3**2))
    inverse = np.linalg.inv(k[cells] + 0.01 * np.eye(20))
    assert fit == pytest.approx(k @ inverse @ targets)
    assert widths == pytest.approx(2 * np.sqrt(0.25 * (1 - (k @ inverse * k).sum(axis=1)) / 0.01))


def test_the_linear_kernel_is_the_linear_class():
    words = f"{SMALL} episodes=200 learner.function_class"
    assert_close(run(f"{words}=kernel learner.kernel=linear"), run(f"{words}=linear"))


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0.01, 0.25, 3.0]))
def test_the_search_finds_the_closed_form_width_of_ridge_regression(seed, radius):
    rng = np.random.default_rng(seed)
    features, targets, weights = rng.random((5, 3)), rng.random(5), 1.0 * rng.integers(0, 99, 5)
    oracle = oracle_of(RIDGE, features, rng)
    inverse = np.linalg.inv(0.01 * np.eye(3) + features.T * weights @ features)
    for cell, pull in enumerate([5, -5, 5, -5, 5]):
        found = reach(oracle, targets, weights, oracle(targets, weights), cell, pull, radius)
        closed = np.sqrt(radius * features[cell] @ inverse @ features[cell])
        assert found == pytest.approx(min(closed, 5), rel=1e-6 if closed < 4.8 else 0.03)


def test_a_tree_on_distinct_cells_has_the_widths_of_a_table():
    tree = {"_target_": "sklearn.tree.DecisionTreeRegressor"}
    oracle = oracle_of(tree, np.eye(3), np.random.default_rng(0))
    data = np.array([0.2, 0.7, 0]), np.array([4.0, 100, 0])
    found = [reach(oracle, *data, oracle(*data), cell, 2, 1.0) for cell in range(3)]
    assert found == pytest.approx([1 / 2, 1 / 10, 2])


def test_lsvi_over_ridge_regression_is_the_lazy_linear_class():
    words = f"{SMALL} episodes=40 learner.radius=0.01"
    ridge = " ".join(f"learner.regressor.{name}={value}" for name, value in RIDGE.items())
    lazy = "learner=lazy learner.measure=sample learner.base.function_class=linear"
    assert_close(
        run(f"{words} learner.function_class=regressor {ridge}"),
        run(f"{words.replace('learner.', 'learner.base.')} {lazy}"),
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "go together"),
        ("learner.regressor._target_=sklearn.svm.SVQ", "should name a regressor"),
        ("learner.regressor._target_=sklearn.neighbors.KNeighborsRegressor", "no sample_weight"),
        ("learner.regressor._target_=sklearn.svm.SVR learner.regressor.c=1", "argument 'c'"),
        ("learner.regressor._target_=sklearn.svm.SVR learner.regressor.C=-1", "'C' parameter"),
    ],
)
def test_a_regressor_that_cannot_serve_is_refused(words, message):
    with pytest.raises(Refusal, match=message):
        build(f"{SMALL} learner.function_class=regressor {words}")


def test_the_smooth_world_defeats_a_line_and_not_a_kernel():
    def regret(kind):
        words = "environment=smooth_mdp environment.states=6 environment.horizon=1 teacher=none"
        words += f" environment.segments=1 episodes=1000 learner.function_class={kind}"
        return sum(run(f"{words} seed={seed}")["regret"].sum() for seed in range(3))

    assert regret("kernel") < regret("linear") / 2


def test_a_forest_explores_the_pairs_that_it_has_not_tried():
    world = "environment=smooth_mdp environment.states=2 environment.horizon=1 teacher=none"
    forest = "learner.regressor._target_=sklearn.ensemble.RandomForestRegressor"
    learner = f"learner=f_lsvi learner.function_class=regressor {forest}"
    trace, _ = measured(f"{world} {learner} learner.regressor.n_estimators=10 episodes=300")
    assert len({*zip(trace["step.state"].ravel(), trace["step.action"].ravel(), strict=True)}) == 10
