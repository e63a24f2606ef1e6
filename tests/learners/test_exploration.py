"""The forced exploration of `detect`, and its alarms without restarts."""

import math

import numpy as np
import pytest

from tests.adapters.test_interface import Listening
from tests.helpers import assert_close, build, run
from trs_cli.learners.bandit.linucb import LinUCB
from trs_cli.learners.wrappers.detect import Detect

ARMS = "environment=multi_armed teacher=none"
ABANDONED = f"{ARMS} environment.means=[[0.5,0.3,0.2],[0.5,0.8,0.2]] episodes=40000"


@pytest.mark.parametrize("learner", ["adaptive_linucb", "steady_linucb"])
def test_it_finds_an_abandoned_arm_that_has_become_the_best(learner):
    def regret(more):
        words = f"{ABANDONED} learner={learner} {more}"
        return np.mean([run(f"{words} seed={seed}")["regret"].mean() for seed in range(8)])

    assert regret("") < 0.02 and regret("learner.explore=0") > 0.1


class Stubborn:
    def plan(self, episode, policy):
        policy.actions[:] = 0


@pytest.mark.parametrize("world", [ARMS, "environment=random_mdp environment.segments=1"])
def test_the_measured_policy_is_the_one_that_acts(world):
    """With a base that always plays action 0, and a test that never fires or suspects."""
    trial = build(f"{world} episodes=2000", learner=Detect(Stubborn(), 500, True, explore=2.0))
    rates, others = [], []
    for played in trial.play(block_size=1):
        rates.append(1 - trial.policy.chances[:, 0].min())
        others.append((played.log.actions != 0).mean())
    actions = trial.dynamics.actions
    usual = 2 * 0.25 * math.sqrt(actions / 2048) * (actions - 1) / actions
    assert min(rates[1100:]) == pytest.approx(usual) and rates[0] == pytest.approx(
        0.25 - 0.25 / actions
    )
    assert np.mean(others) == pytest.approx(np.mean(rates), rel=0.25)


def test_its_base_is_told_the_chance_of_each_action():
    inner = Listening(LinUCB(1, 1))
    list(build("episodes=15", learner=Detect(inner, 16, True, explore=1.0)).play())
    told, own = np.array(inner.heard).T
    assert told[:4] == pytest.approx(0.75 * own[:4] + 0.05)


@pytest.mark.parametrize(
    ("world", "base"),
    [("environment.drift=2", "linucb"), ("environment=random_mdp", "ucbvi")],
)
def test_without_restarts_it_only_raises_alarms(world, base):
    words = f"{world} episodes=3000 teacher=none"
    found = run(
        f"{words} learner=detect learner.base={base} learner.restart=false learner.explore=0"
    )
    assert_close(found, run(f"{words} learner={base}"))
    assert 1 <= found["series.alarms"].sum() <= 12 and "series.restarts" not in found
