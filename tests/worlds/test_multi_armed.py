import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from tests.helpers import build, measured, run
from trs_cli.core.messages import Refusal

ARMS = "environment=multi_armed teacher=none"


def test_rewards_have_the_means_and_noise_asked_for():
    words = f"{ARMS} environment.means=[-3,2] environment.noise=0.5 environment.clip=false"
    trace, _ = measured(f"{words} learner=uniform episodes=4000")
    for arm, mean in enumerate([-3, 2]):
        own = trace["step.reward"][trace["step.action"] == arm]
        assert (own.mean(), own.std()) == pytest.approx((mean, 0.5), abs=0.04)
    assert trace["regret"].sum() == 5 * (trace["step.action"] == 0).sum()


def test_clipped_rewards_stay_in_range():
    rewards = run(f"{ARMS} environment.noise=1 episodes=200")["reward"]
    assert (rewards.min(), rewards.max()) == (0, 1)


@pytest.mark.parametrize(
    ("gradual", "expected"), [(False, [0, 0, 1, 1, 1]), (True, [0, 0.25, 0.5, 0.75, 1])]
)
def test_a_list_for_each_segment_drifts(gradual, expected):
    words = f"{ARMS} environment.means=[[0,0],[1,1]] environment.noise=0 episodes=5"
    trace, findings = measured(f"{words} environment.gradual={gradual}", block_size=2)
    np.testing.assert_allclose(trace["reward"], expected)
    assert findings["audit"]["true_variation"] == pytest.approx(1)


def test_the_default_target_has_to_be_taught():
    assert run(f"{ARMS} episodes=2000")["target_pulls"].mean() < 0.05


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("environment.means=[]", "from 2 to 1,000"),
        ("environment.means=[0.5]", "from 2 to 1,000"),
        ("environment.means=[[0,1],[0,1,1]]", "all of one length"),
        ("environment.means=[0,2]", "unless environment.clip=false"),
        ("environment.means=[0,1e200] environment.clip=false", "within ±1,000,000"),
        ("environment.means=[[0,1],[1,0],[0,1]] episodes=2", "3 segments"),
        ("environment.target=4", "the arms are 0 to 3"),
    ],
)
def test_bad_settings_are_refused(words, message):
    with pytest.raises(Refusal, match=message):
        build(f"{ARMS} {words}")


@pytest.mark.parametrize("gradual", [False, True])
def test_regret_uses_the_means_that_clipped_arms_really_pay(gradual):
    def paid(centre):
        return quad(lambda x: norm.sf(x, centre, 0.3), 0, 1)[0]

    arms = "environment.means=[[0.95,0.9],[0.1,0]] environment.noise=0.3"
    trace = run(f"{ARMS} {arms} environment.gradual={gradual} learner=uniform episodes=60")
    played = build(f"{ARMS} {arms} environment.gradual={gradual} episodes=60").play()
    expected = np.vectorize(paid)([[0.95, 0.9], [0.1, 0]])
    assert next(played).true.means[[0, -1]] == pytest.approx(expected)
    if not gradual:
        assert trace["regret"][:30].max() == pytest.approx(paid(0.95) - paid(0.9))


def segment_means(words, episodes=400):
    return (
        build(f"{ARMS} environment.noise=0 episodes={episodes} {words}")
        .dynamics.world.draw(np.arange(episodes))
        .means
    )


def test_random_drift_is_a_walk_from_the_listed_means():
    words = "environment.means=[3,5] environment.clip=false environment.segments=400"
    means = segment_means(f"{words} environment.drift=0.2")
    steps = np.diff(means, axis=0)
    assert means[0].tolist() == [3, 5] and steps.std(axis=0) == pytest.approx(0.2, abs=0.02)
    assert abs(np.corrcoef(steps.T)[0, 1]) < 0.15
    assert not np.allclose(means, segment_means(f"{words} environment.drift=0.2 seed=1"))


def test_bounded_means_are_reflected_and_do_not_stick_to_the_ends():
    means = segment_means("environment.segments=400 environment.drift=2")
    assert np.histogram(means, 4, (0, 1))[0] / means.size == pytest.approx(0.25, abs=0.05)
    assert len(np.unique(segment_means("environment.drift=0.3"), axis=0)) == 5


def test_listed_segments_cannot_also_drift_at_random():
    with pytest.raises(Refusal, match="need a single list of means"):
        build(f"{ARMS} environment.means=[[0,1],[1,0]] environment.drift=0.1")
