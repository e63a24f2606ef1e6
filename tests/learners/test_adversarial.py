"""Exp3, Exp3.S and Tsallis-INF, against their equations and their papers' bounds."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

from tests.helpers import assert_close, build, run

ARMS = "environment=multi_armed environment.bernoulli=true teacher=none"
STILL = f"{ARMS} environment.means=[0.3,0.5,0.7,0.6]"
SWITCHING = f"{ARMS} environment.means=[[0.2,0.8],[0.8,0.2],[0.2,0.8],[0.8,0.2]] episodes=40000"


class Plain:
    def start(self, task, rng):
        self.arms, self.weights, self.losses = task.actions, np.ones(4), np.zeros(4)

    def plan(self, episode, policy):
        policy.chances[:] = self.chances(episode + 1)


class PlainExp3(Plain):
    def __init__(self, share):
        self.share = share

    def chances(self, time):
        return 0.8 * self.weights / self.weights.sum() + 0.2 / 4

    def learn(self, sample):
        estimates = np.eye(4)[sample.action] * sample.reward / sample.probability
        shared = math.e * self.share / 4 * self.weights.sum()
        self.weights = self.weights * np.exp(0.2 * estimates / 4) + shared


class PlainTsallis(Plain):
    def chances(self, time):
        def weights(x):
            return 4 / (2 / math.sqrt(time) * (self.losses - x)) ** 2

        least = self.losses.min()
        return weights(
            brentq(lambda x: weights(x).sum() - 1, least - 1e4, least - 1e-3, xtol=1e-14)
        )

    def learn(self, sample):
        self.losses[sample.action] += (1 - sample.reward) / sample.probability


@pytest.mark.parametrize(
    ("learner", "twin"),
    [
        ("exp3 learner.mixing=0.2", PlainExp3(0)),
        ("exp3 learner.mixing=0.2 learner.share=0.01", PlainExp3(0.01)),
        ("tsallis_inf", PlainTsallis()),
    ],
)
def test_each_equals_its_plain_version(learner, twin):
    words = f"{STILL} episodes=300 learner={learner}"
    assert_close(run(words, block_size=53), run(words, learner=twin))


def test_one_round_of_exp3_by_hand():
    """Either arm pays 1 at a chance of ½, so with γ = ½ its weight grows by exp(½·2/2)."""
    trial = build(f"{ARMS} environment.means=[1,1] episodes=1 learner=exp3 learner.mixing=0.5")
    (played,) = trial.play()
    expected = 0.5 * math.exp(0.5) / (1 + math.exp(0.5)) + 0.25
    assert trial.policy.chances[0, played.log.actions[0, 0]] == pytest.approx(expected)


def regret(words, seeds=10):
    return np.mean(
        [run(f"{words} seed={seed}")["regret"].cumsum() for seed in range(seeds)], axis=0
    )


def test_exp3_keeps_its_bound_and_with_a_share_follows_switches():
    bound = 2 * math.sqrt(math.e - 1) * math.sqrt(20_000 * 4 * math.log(4))
    assert regret(f"{STILL} episodes=20000 learner=exp3")[-1] < bound
    bound = math.sqrt(2 * 40_000 * math.log(2 * 40_000)) * (4 + 2 * math.e / math.log(80_000))
    plain, sharing = (
        regret(f"{SWITCHING} learner=exp3 learner.share={a}")[-1] for a in (0, 2.5e-5)
    )
    assert sharing < min(bound, plain / 3)


def test_tsallis_inf_has_logarithmic_regret():
    """Each tenfold adds about as much as the last. A regret like sqrt(t) would add 3.2 times it."""
    total = regret(f"{ARMS} environment.means=[0.2,0.8,0.4] episodes=100000 learner=tsallis_inf")
    earlier, later = np.diff(total[[999, 9_999, 99_999]])
    assert later < 1.6 * earlier
    assert total[-1] < (4 * math.log(1e5) + 12) * (1 / 0.6 + 1 / 0.4) + 4 * math.log(1e5)


def test_tsallis_inf_recovers_once_the_budget_is_spent():
    words = f"{STILL} environment.target=0 teacher=canonical teacher.total=300 learner=tsallis_inf"
    each = np.diff(regret(words))
    assert each[200:300].mean() > 0.3 and each[-5000:].mean() < 0.005


def test_bernoulli_arms_pay_0_or_1_at_their_means():
    rounds = build(f"{STILL} episodes=20000").dynamics.world.draw(np.arange(20_000))
    assert set(rounds.rewards.flat) == {0, 1} and rounds.means[0].tolist() == [0.3, 0.5, 0.7, 0.6]
    assert rounds.rewards.mean(axis=0) == pytest.approx(rounds.means[0], abs=0.01)
