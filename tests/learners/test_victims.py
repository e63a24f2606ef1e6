import numpy as np
import pytest

from tests.attacked import SMALL_MDP, assert_alike, stepwise_mdp, total
from tests.helpers import Fixed, build, grid, run
from tests.oracles import attacks as plain
from trs_cli import MDP
from trs_cli.learners.wrappers.restart import Restart

CONTEXTS = "episodes=120 environment.drift=1 environment.probes=10"
TWINS = {
    "environment=multi_armed episodes=120 learner.noise=0.2": lambda: plain.UCB(0.2),
    f"{CONTEXTS} learner=ucb": lambda: plain.UCB(0.1),
    f"{CONTEXTS} learner=cw_oful learner.corruption=0.8": lambda: plain.CWOFUL(0.8, 0.1),
    f"{CONTEXTS} environment.features=interaction learner=cw_oful learner.corruption=2 "
    "learner.noise=0.3": lambda: plain.CWOFUL(2, 0.3),
    f"{SMALL_MDP} learner=ucbvi learner.exploration=0.4": lambda: plain.UCBVI(0.4),
    f"{SMALL_MDP} episodes=500 learner=restart_q_ucb_staged learner.exploration=0.2": lambda: (
        plain.StagedQ(0.2)
    ),
}


@pytest.mark.parametrize("words", TWINS)
def test_each_learner_equals_its_plain_version_alone_and_restarted(words):
    assert assert_alike(words, learner=TWINS[words]())["policy_change"].any()
    built_in = grid().single(words.split()).component("learner")
    found, expected = (run(words, learner=Restart(base, 50)) for base in (built_in, TWINS[words]()))
    np.testing.assert_allclose(found["regret"], expected["regret"], atol=1e-9)


def test_ucbvi_keeps_unlike_steps_apart():
    words = f"{SMALL_MDP} learner=ucbvi learner.exploration=0.2"
    assert_alike(words, stepwise_mdp(), learner=plain.UCBVI(0.2))


@pytest.mark.parametrize(("rate", "world"), [(None, None), (0.3, None), (None, stepwise_mdp())])
def test_q_learning_equals_its_plain_version(rate, world):
    """The two draw their actions differently, so the plain one replays the other's episodes."""
    words = f"{SMALL_MDP} learner=restart learner.period=50 learner.base=q_learning"
    words += f" learner.base.epsilon=0.2 learner.base.rate={rate or 'null'}"
    trial, twin = (
        build(words, **{"environment": world} if world else {}),
        plain.QLearning(0.2, rate),
    )
    for k, played in enumerate(trial.play(block_size=1)):
        if k % 50 == 0:
            twin.start(trial.dynamics.task, None)
        np.testing.assert_allclose(
            trial.policy.probabilities().ravel(), twin.policy().ravel(), err_msg=k
        )
        twin.update(*(own[0] for own in played.log[:3]))


def test_ucb_pulls_a_worse_arm_logarithmically_often():
    """It stops when 3σ·sqrt(ln t / N) is the gap, less the best arm's own bonus."""
    words = "environment=multi_armed environment.means=[0.6,0.5] teacher=none episodes=100000"
    assert total(words, "target_pulls") == pytest.approx(9 * np.log(100_000), rel=0.25)


def test_cw_oful_resists_the_corruption_that_it_expects_at_a_price():
    world = "environment=multi_armed episodes=20000"
    (plain_price, plain_harm), (price, harm) = (
        [total(f"{world} learner={learner} teacher=reactive teacher.total={c}") for c in (0, 20)]
        for learner in ("linucb", "cw_oful learner.corruption=20")
    )
    assert harm < plain_harm / 2
    assert plain_price < price


def test_cw_oful_that_expects_no_corruption_is_linucb():
    found = run(f"{CONTEXTS} learner=cw_oful learner.corruption=0")
    np.testing.assert_array_equal(found["regret"], run(f"{CONTEXTS} learner=linucb")["regret"])


def test_the_regret_of_ucbvi_grows_no_faster_than_a_square_root():
    words = "environment=river_swim environment.segments=1 teacher=none learner=ucbvi"
    assert 0 < total(f"{words} episodes=3200") < 4 * total(f"{words} episodes=200")


@pytest.mark.parametrize(
    ("exploration", "scale", "pulls"), [(1, 1, 1), (20, 20, 1), ("theory", 1, 0)]
)
def test_the_bonus_of_ucbvi_is_in_the_tasks_units(exploration, scale, pulls):
    """The first action pays 0.5 and keeps Q at its top of 1 while c/sqrt(N) ≥ 0.5: for 5 pulls."""
    rewards, stay = np.array([[[0.5, 1.0]]]), np.ones((1, 1, 2, 1))
    world = MDP(stay, rewards, np.ones(1), np.ones(1, int), 1, bernoulli=False, reward_scale=scale)
    words = f"environment=random_mdp teacher=none learner=ucbvi learner.exploration={exploration}"
    trace = run(f"{words} episodes=6", environment=Fixed(world))
    assert trace["target_pulls"].tolist() == [0, 0, 0, 0, 0, pulls]


def test_q_learning_finds_the_best_policy_but_for_its_exploration():
    """On the lock, ε/2 wrong actions in each of 5 steps lose under 5ε/2 of the prize."""
    words = "environment=combination_lock environment.segments=1 teacher=none learner=q_learning"
    assert 0.01 < run(f"{words} episodes=2000")["regret"][1000:].mean() < 0.025


def test_restarts_pay_on_the_lock_under_the_staged_rule():
    words = "environment=combination_lock teacher=none learner=restart_q_ucb_staged episodes=5000"
    restarted, unbroken = (total(f"{words} learner.epoch={e}", "reward") for e in (1000, "null"))
    assert restarted / unbroken == pytest.approx(1.36, abs=0.15)
