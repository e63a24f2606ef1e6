"""Rank-one updates give what a full refit gives, however long they go on."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import Fixed, assert_close, run
from trs_cli.api import Bandit, BanditTask, Rounds
from trs_cli.jit.compiler import kernel
from trs_cli.learners.bandit import linucb, regression
from trs_cli.learners.bandit.candidates import scorer
from trs_cli.learners.bandit.ridge import Fit, Samples

MIXING = np.random.default_rng(0).standard_normal((4, 3, 5))


def own_features(contexts):
    return np.einsum("np,pad->nad", contexts[:, :4], MIXING)


MAPS = ["interaction", "concatenated", own_features]
LEAST_RIDGE = "teacher=none learner=sliding_window_linucb learner.ridge=1e-6"


def refitted(task, ridge, discount):
    fit = Fit.of(samples := Samples.empty(task), ridge, task.actions)
    return regression.Refitted(samples, fit, scorer(task, fit), discount)


def both(monkeypatch, words, world=None):
    def trace():
        return run(words, **{"environment": Fixed(world())} if world else {})

    updated = trace()
    monkeypatch.setattr(linucb, "regression", refitted)
    return updated, trace()


def collinear(features):
    """Of six columns, one is a copy, one a sum and one constant, like the actions' own."""

    def world():
        rng = np.random.default_rng(1)
        theta = rng.standard_normal((3, 3))

        def contexts(count):
            x = rng.standard_normal((count, 3))
            return np.c_[x[:, 0], x, x[:, 1] + x[:, 2], np.ones(count)]

        def draw(rounds):
            x = contexts(len(rounds))
            means = 1 / (1 + np.exp(-x[:, 1:4] @ theta))
            return Rounds(x, means, np.zeros(len(x), int), 1.0 * (rng.random(means.shape) < means))

        return Bandit(3, contexts(20), np.zeros(20, int), draw, features)

    return world


@pytest.mark.parametrize("features", ["interaction", "concatenated"])
@pytest.mark.parametrize(
    "learner",
    [
        "linucb",
        "sliding_window_linucb learner.window=7",
        "restart_linucb learner.period=300",
        "cw_oful",
        "adaptive_linucb",
        "steady_linucb",
        "bandit_over_bandit",
    ],
)
def test_every_learner_has_the_trace_of_its_refit(monkeypatch, learner, features):
    sizes = "environment.context_dim=19 environment.actions=3 environment.drift=1 episodes=6000"
    assert_close(*both(monkeypatch, f"{sizes} environment.features={features} learner={learner}"))


@pytest.mark.parametrize("features", MAPS)
@pytest.mark.parametrize("window", ["null", 500])
def test_collinear_features_and_the_least_ridge(monkeypatch, features, window):
    words = f"{LEAST_RIDGE} learner.window={window} episodes=20000"
    assert_close(*both(monkeypatch, words, collinear(features)))


@pytest.mark.slow
@pytest.mark.parametrize("features", MAPS)
@pytest.mark.parametrize("window", ["null", 500])
def test_the_same_for_a_million_rounds(monkeypatch, features, window):
    """V's condition reaches 10¹². So in either, rounding may decide a tie as wide as 10⁻⁸."""
    words = f"{LEAST_RIDGE} learner.window={window} episodes=1000000"
    updated, refit = both(monkeypatch, words, collinear(features))
    assert np.array_equal(updated["regret"][:250_000], refit["regret"][:250_000])
    for column in ("regret", "mismatch"):
        assert updated[column].sum() == pytest.approx(refit[column].sum(), rel=0.01)


def phi(contexts, actions, features):
    one_hot, ones = np.eye(3)[actions], np.ones(len(contexts))
    if features == "concatenated":
        return np.c_[contexts, one_hot]
    return (one_hot[:, :, None] * np.c_[contexts, ones][:, None]).reshape(len(contexts), -1)


@kernel
def feed(model, contexts, actions, rewards, window, chosen):
    for t in range(len(contexts)):
        model.add(contexts[t], actions[t], rewards[t], 1.0)
        if t >= window:
            old = t - window
            model.add(contexts[old], actions[old], rewards[old], -1.0)
        model.choose(1.0, chosen)


def errors(features, ridge, window, contexts, rng):
    """The largest errors at the probes, against NumPy's solution from the window's samples."""
    probes, chosen = contexts[:9], np.zeros(9, np.int32)
    model = regression.regression(BanditTask(1, 3, probes, features, (0, 1)), ridge, 1.0)
    actions, rewards = rng.integers(3, size=len(contexts)), rng.random(len(contexts))
    feed(model, contexts, actions, rewards, window, chosen)
    design = phi(contexts[-window:], actions[-window:], features)
    at = phi(np.tile(probes, (3, 1)), np.arange(3).repeat(9), features)
    factor = np.linalg.qr(np.vstack([design, np.sqrt(ridge) * np.eye(at.shape[1])]), mode="r")
    whitened = np.linalg.solve(factor.T, at.T)
    means = np.linalg.solve(factor.T, design.T @ rewards[-window:]) @ whitened
    variances = np.square(whitened).sum(axis=0)
    return (
        np.abs(model.scorer.means[:, :9].ravel() - means).max(),
        np.abs(model.scorer.variances[:, :9].ravel() / variances - 1).max(),
    )


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**32),
    features=st.sampled_from(MAPS[:2]),
    ridge=st.sampled_from([1e-2, 1.0, 100.0]),
    window=st.integers(1, 80),
    width=st.integers(1, 35),
)
def test_the_scores_are_those_of_least_squares(seed, features, ridge, window, width):
    rng = np.random.default_rng(seed)
    assert max(errors(features, ridge, window, rng.standard_normal((60, width)), rng)) < 1e-9


@pytest.mark.parametrize("features", MAPS[:2])
@pytest.mark.parametrize("window", [200, 10**6])
def test_rounding_does_not_build_up_in_a_million_rounds(features, window):
    x = (rng := np.random.default_rng(0)).standard_normal((10**6, 2))
    contexts = np.c_[x, x.sum(axis=1), np.ones(10**6)]
    assert max(errors(features, 1e-6, window, contexts, rng)) < 1e-12


def test_a_variance_that_falls_a_billionfold_keeps_its_digits():
    rng = np.random.default_rng(0)
    assert max(errors("interaction", 1e-6, 300, 100 * rng.standard_normal((300, 5)), rng)) < 1e-9
