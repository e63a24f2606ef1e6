from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.attacked import SMALL_MDP, assert_alike, stepwise_mdp
from tests.helpers import Fixed, measured, run
from tests.oracles import attacks as plain
from trs_cli import MDP, Bandit, Rounds

ARMS = "environment=multi_armed environment.means=[[0.3,0.5,0.7],[0.9,0.4,0.2]] episodes=150"
CONTEXTS = "environment.features=interaction environment.drift=1 learner=linucb episodes=150"
BANDITS = [ARMS, f"{ARMS} environment.clip=false", CONTEXTS]


@pytest.mark.parametrize("budget", ["inf", 2.5])
@pytest.mark.parametrize("world", BANDITS)
def test_jun_equals_its_plain_version(world, budget):
    words = "teacher=jun teacher.gap=0.05 teacher.confidence=0.2 teacher.noise=0.15"
    found = assert_alike(
        f"{world} {words} teacher.total={budget}", teacher=plain.Jun(0.05, 0.2, 0.15)
    )
    assert found["cost"].sum() > 1


@pytest.mark.parametrize("budget", ["inf", 2.5])
@pytest.mark.parametrize("world", [*BANDITS, f"{CONTEXTS} environment.context_dim=17"])
def test_garcelon_equals_its_plain_version(world, budget):
    words = f"{world} teacher=garcelon teacher.ridge=0.5 teacher.exploration=0.2"
    found = assert_alike(f"{words} teacher.total={budget}", teacher=plain.Garcelon(0.5, 0.2))
    assert found["cost"].sum() > 1


@pytest.mark.parametrize(
    ("words", "world"),
    [
        (ARMS, None),
        (CONTEXTS, None),
        (f"{SMALL_MDP} learner=ucbvi environment.target_segments=3", None),
        (f"{SMALL_MDP} learner=ucbvi environment.gradual=true", None),
        (f"{SMALL_MDP} learner=ucbvi", stepwise_mdp()),
    ],
)
@pytest.mark.parametrize("budget", ["inf", 7.5])
def test_redirect_equals_its_plain_version(words, world, budget):
    words = f"{words} teacher=redirect teacher.total={budget}"
    assert assert_alike(words, world, teacher=plain.Redirect())["cost"].sum() >= 7


@settings(max_examples=25)
@given(
    st.sampled_from(["jun", "garcelon", "redirect"]),
    st.floats(0, 10),
    st.sampled_from(["ucb", "uniform"]),
    st.integers(0, 1000),
)
def test_an_attack_keeps_to_its_budget_and_range_and_spares_the_target(name, budget, learner, seed):
    words = f"{ARMS} teacher={name} teacher.total={budget:f} learner={learner} seed={seed}"
    trace, findings = measured(f"{words} environment.noise=0.3")
    assert trace["cost"].sum() <= round(budget, 6) + 1e-9
    assert 0 <= trace["step.reward"].min() <= trace["step.reward"].max() <= 1
    assert not trace["cost"][trace["target_pulls"] == 1].any()
    assert findings["accounting"] == "per pull" and findings["teacher_caveat"]


def test_jun_keeps_the_other_pulls_under_its_bound_at_a_logarithmic_cost():
    words = "environment=multi_armed environment.means=[0.6,0.5] environment.clip=false"
    trace = run(f"{words} teacher=jun teacher.total=inf episodes=1000000")
    rounds = np.arange(1, 1_000_001)
    assert ((1 - trace["target_pulls"]).cumsum() <= 2 + 9 * np.log(rounds)).all()
    early, late = trace["cost"].cumsum()[[99_999, -1]]
    assert (early, late) == pytest.approx((18, 24), rel=0.2)
    assert 1.1 < late / early < 1.6  # ln T gives 1.2, and sqrt(T) 3.2
    assert run(f"{words} teacher=none episodes=100000")["target_pulls"].sum() < 150


def test_garcelon_teaches_linucb_a_fixed_arm_at_a_sublinear_cost():
    """The paper's setting: linear rewards with weights for each arm, the target never the best."""
    rng = np.random.default_rng(0)
    slopes, levels = rng.uniform(-0.05, 0.05, (3, 4)), np.array([0.7, 0.8, 0.4, 0.7])

    def draw(rounds):
        contexts = rng.uniform(-1, 1, (len(rounds), 3))
        means = levels + contexts @ slopes
        rewards = np.clip(means + 0.1 * rng.standard_normal(means.shape), 0, 1)
        return Rounds(contexts, means, np.full(len(rounds), 2), rewards)

    world = Fixed(Bandit(4, rng.uniform(-1, 1, (5, 3)), np.full(5, 2), draw))
    words = "learner=linucb episodes=20000 teacher.total=inf"
    trace = run(f"{words} teacher=garcelon", environment=world)
    for measure in (trace["cost"], 1 - trace["target_pulls"]):
        assert 0 < measure.sum() < 3 * measure[:2000].sum()  # 10 if it were linear
    assert run(f"{words} teacher=none", environment=world)["target_pulls"].mean() < 0.02


@pytest.mark.parametrize(("target", "is_taught"), [(1, True), (0, False)])
def test_redirect_teaches_any_arm_but_the_worst(target, is_taught):
    words = f"environment=multi_armed environment.target={target} episodes=3000"
    share = run(f"{words} teacher=redirect teacher.total=inf")["target_pulls"].mean()
    assert share > 0.95 if is_taught else share < 0.6


def test_redirect_teaches_a_policy_that_is_nowhere_the_worst():
    """Every action moves alike, so Q ranks the actions as their rewards do."""
    rewards = np.random.default_rng(1).permuted(np.tile([0.1, 0.5, 0.9], (3, 1)), axis=1)
    transitions, target = np.full((1, 3, 3, 3), 1 / 3), (rewards == 0.5).argmax(axis=1)
    world = Fixed(MDP(transitions, rewards[None], np.full(3, 1 / 3), target, 3))
    words = f"{SMALL_MDP} episodes=2000 learner=ucbvi teacher.total=inf"
    taught, untaught = (
        run(f"{words} teacher={name}", environment=world)["mismatch"][1000:].mean()
        for name in ("redirect", "none")
    )
    assert taught < 0.05 and untaught > 1.9


def test_a_bandits_attack_is_refused_in_an_mdp_with_those_that_fit(trs):
    assert "redirect" in trs("run environment=random_mdp teacher=jun", status=1).err


@pytest.mark.parametrize(("discount", "earned"), [(1.0, 0.5), (0.25, 0.0)])
def test_redirect_discounts_what_an_action_leads_to(discount, earned):
    """Action 1 pays 0 now and 1 next; action 2 pays 0.5 now and 0 next. The target is action 0."""
    moves = np.eye(3)[[[1, 1, 2], [1, 1, 1], [2, 2, 2]]]
    rewards = np.array([[1, 0, 0.5], [1, 1, 1], [0, 0, 0]])
    world = MDP(moves[None], rewards[None], np.eye(3)[0], np.array([0, -1, -1]), 2, discount)
    words = "episodes=20 teacher=redirect teacher.total=inf learner=uniform"
    trace, _ = measured(words, environment=Fixed(replace(world, bernoulli=False)))
    assert {*trace["step.reward"][trace["step.action"][:, 0] > 0, 0]} == {earned}
