"""Worlds in which each action has features of its own."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tests.helpers import Fixed, assert_close, grid, run
from tests.oracles import bandit as plain
from trs_cli import Bandit, Refusal, Rounds

WORLD = "episodes=200 environment.drift=1 environment.probes=20 environment.context_dim=4"
LEARNERS = [
    *("discounted_linucb", "sliding_window_linucb learner.window=30", "weighted_linucb"),
    *("thompson", "cw_oful learner.corruption=2", "bandit_over_bandit"),
    "steady_linucb learner.threshold=2",
    "detect learner.threshold=2 learner.base=weighted_linucb",
]


class AsAFunction:
    def __init__(self, words):
        self.world = grid().single(words.split()).component("environment")

    def build(self, episodes, rng):
        interaction = self.world.features == "interaction"
        features = partial(plain.feature_map, actions=5, interaction=interaction)
        return replace(self.world.build(episodes, rng), features=features)


@pytest.mark.parametrize("features", ["concatenated", "interaction"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_built_in_map_as_a_function_gives_the_built_in_results(learner, features):
    words = f"{WORLD} environment.features={features} learner={learner}"
    assert_close(run(words, block_size=53, environment=AsAFunction(words)), run(words))


class OnTheCircle:
    def phi(self, contexts):
        return contexts.reshape(len(contexts), -1, 2)


class Refitting(OnTheCircle, plain.Refitting):
    pass


class Weighted(OnTheCircle, plain.Weighted):
    pass


@pytest.mark.parametrize(
    ("learner", "twin"),
    [
        ("sliding_window_linucb learner.window=30", lambda: Refitting(window=30)),
        ("weighted_linucb learner.discount=0.9 learner.ridge=2", lambda: Weighted(1, 2, 0.9)),
    ],
)
def test_on_the_circle_a_learner_equals_its_plain_version(learner, twin):
    words = f"environment=circle environment.arms=19 episodes=150 learner={learner}"
    assert_close(run(words, block_size=31), run(words, learner=twin()))


def test_on_the_circle_forgetting_pays_as_russac_et_al_report():
    def regret(learner):
        words = f"sweep=circle learner={learner}"
        return np.mean([run(f"{words} seed={seed}")["regret"].sum() for seed in range(5)])

    window, weighted, plain = map(regret, ["sliding_window_linucb", "weighted_linucb", "linucb"])
    assert window < weighted < plain / 2


class Late:
    """Hands each sample on three rounds late, with its context halved."""

    def __init__(self, base):
        self.base, self.waiting = base, []

    def start(self, task, rng):
        self.learner = task.start_learner(self.base, rng)

    def learn(self, sample):
        self.waiting.append(sample._replace(context=sample.context / 2))
        if len(self.waiting) > 3:
            self.learner.learn(self.waiting.pop(0))


def test_a_wrapper_may_change_or_delay_a_context():
    def learner():
        return Late(grid().single(["learner=linucb"]).component("learner"))

    given = run(WORLD, block_size=7, environment=AsAFunction(WORLD), learner=learner())
    assert_close(given, run(WORLD, learner=learner()))


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda x: x, "features.. has shape .1, 3., not .1, 2, d."),
        (lambda x: np.full((len(x), 2, 1), np.nan), "should be finite"),
        (lambda x: np.zeros((len(x), 2, 513)), "takes up to 512"),
        ("mine", "or a function"),
    ],
)
def test_a_bad_feature_map_is_named(features, message):
    def draw(rounds):
        return Rounds(np.ones((len(rounds), 3)), np.zeros((len(rounds), 2)), 0 * rounds)

    world = Fixed(Bandit(2, np.ones((4, 3)), np.zeros(4, int), draw, features))
    with pytest.raises(Refusal, match=message):
        run("episodes=5", environment=world)
