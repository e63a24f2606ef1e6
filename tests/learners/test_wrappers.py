from functools import partial

import numpy as np
import pytest

from tests.adapters.test_forms import Compiled, InPython
from tests.helpers import assert_close, build, run
from tests.oracles import bandit
from tests.oracles import wrappers as plain
from trs_cli import Refusal
from trs_cli.learners.wrappers.detect import Detect
from trs_cli.learners.wrappers.lazy import Lazy
from trs_cli.learners.wrappers.restart import Restart

JUMPY = "environment.drift=2 environment.segments=3 environment.probes=6 environment.context_dim=3"
BANDIT = f"episodes=450 teacher=none {JUMPY} environment.actions=3"
INTERACTION = f"{BANDIT} environment.features=interaction"
ARMS = "episodes=300 teacher=none environment=multi_armed environment.clip=false"
SWAPPED = f"{ARMS} environment.means=[[2,-1],[-1,2]]"
THIRDS = "episodes=300 teacher=none environment.segments=3"
MDP = f"{THIRDS} environment=random_mdp"
SMALL_MDP = f"{MDP} environment.states=3 environment.actions=2 environment.horizon=2"
LOCK = f"{THIRDS} environment=combination_lock environment.horizon=2"


def restarts(trace):
    return np.flatnonzero(trace["series.restarts"]).tolist()


def assert_same_restarts(found, words, twin):
    assert_close(found, run(words, learner=twin))
    assert restarts(found) == twin.restarts != []


def lazy_linucb():
    return plain.Lazy(bandit.Refitting, plain.volume, 2)


@pytest.mark.parametrize(
    ("world", "learner", "make"),
    [
        (BANDIT, "adaptive_linucb", bandit.Refitting),
        (SWAPPED, "adaptive_linucb", bandit.Refitting),
        (INTERACTION, "steady_linucb", lazy_linucb),
        (BANDIT, "detect learner.base=weighted_linucb", partial(bandit.Weighted, discount=0.999)),
        (INTERACTION, "detect learner.base=weighted_linucb", partial(bandit.Weighted, 1, 1, 0.999)),
        (
            BANDIT,
            "detect learner.base=thompson",
            partial(bandit.Thompson, 0.1, ridge=0.01, discount=0.999),
        ),
    ],
)
def test_detect_in_a_bandit_equals_its_plain_version(world, learner, make):
    found = run(f"{world} learner={learner} learner.threshold=4 learner.explore=0", 53)
    assert_same_restarts(found, world, plain.DetectInBandit(make, 4))


@pytest.mark.parametrize("base", [InPython, Compiled])
def test_a_base_without_a_forecast_is_tested_on_its_rewards(base):
    found = run(BANDIT, learner=Detect(base(), 4, True))
    assert_same_restarts(found, BANDIT, plain.DetectInBandit(InPython, 4))


def test_detect_in_an_mdp_equals_its_plain_version():
    found = run(f"{SMALL_MDP} learner=adaptive_lsvi learner.threshold=2", block_size=53)
    twin = plain.DetectInMDP(plain.ForgetfulLSVI, 2)
    assert_same_restarts(found, SMALL_MDP, twin)
    assert 0 < len(twin.forgotten) < len(twin.restarts)


def test_a_base_that_cannot_forget_one_step_is_reset():
    found = run(f"{LOCK} learner=adaptive_lsvi learner.threshold=5 learner.partial=false")
    assert_same_restarts(found, LOCK, plain.DetectInMDP(plain.TabularLSVI, 5))
    assert_close(run(LOCK, learner=Detect(plain.TabularLSVI(), 5, True)), found)


@pytest.mark.parametrize(
    ("world", "settings", "make", "size", "factor"),
    [
        (BANDIT, "", bandit.Refitting, plain.volume, 2),
        (INTERACTION, "learner.growth=0.3", bandit.Refitting, plain.volume, 1.3),
        (BANDIT, "learner.measure=counts", bandit.Refitting, plain.counts, 1.5),
        (SMALL_MDP, "", plain.TabularLSVI, plain.counts, 1.5),
        (SMALL_MDP, "learner.measure=sample", plain.TabularLSVI, plain.sample_size, 1.5),
        (f"{MDP} environment.rank=2", "learner.measure=volume", plain.TabularLSVI, plain.volume, 2),
    ],
)
def test_lazy_equals_its_plain_version(world, settings, make, size, factor):
    world += " episodes=120"
    expected = run(world, learner=plain.Lazy(make, size, factor))
    assert_close(run(f"{world} learner=lazy {settings}", block_size=53), expected)


@pytest.mark.parametrize("world", [BANDIT, SMALL_MDP])
@pytest.mark.parametrize("base", [InPython, Compiled])
def test_a_lazy_plug_in_changes_its_policy_when_the_sample_has_grown_by_half(world, base):
    (learner := base()).forgets_after = np.inf
    found = run(f"{world} episodes=60", learner=Lazy(learner, "sample", None))
    twin = plain.Lazy(InPython, plain.sample_size, 1.5)
    assert_close(found, run(f"{world} episodes=60", learner=twin))
    # A bandit's policy is measured after the round's sample, and an MDP's before the episode's.
    samples = np.flatnonzero(found["policy_change_sup"]) + (world == BANDIT)
    assert samples[-7:].tolist() == [3, 5, 8, 12, 18, 27, 41]


@pytest.mark.parametrize(
    ("world", "measure"), [(f"{MDP} environment.rank=2", "volume"), (SMALL_MDP, "counts")]
)
def test_a_linear_class_is_measured_by_its_volume_if_the_world_has_features(world, measure):
    words = f"{world} learner=lazy learner.base.function_class=linear"
    assert_close(run(words), run(f"{words} learner.measure={measure}"))


def test_lazy_plans_again_after_a_restart_from_without_or_within():
    expected = run(f"{BANDIT} episodes=150", learner=plain.Restart(lazy_linucb, 60))
    for nest in [
        "restart learner.base=lazy learner.period=60",
        "lazy learner.base=restart_linucb learner.base.period=60",
    ]:
        assert_close(run(f"{BANDIT} episodes=150 learner={nest}"), expected)
    outside = run(BANDIT, learner=Restart(Lazy(Compiled(), "auto", None), 60))
    assert_close(run(BANDIT, learner=Lazy(Restart(Compiled(), 60), "auto", None)), outside)


def test_lazy_plans_again_when_one_step_is_forgotten():
    class Forgetful(plain.Lazy):
        """Its counts are its base's."""

        def __init__(self):
            super().__init__(plain.ForgetfulLSVI, lambda *_: self.base.moves.sum(axis=-1), 1.5)

        def forget(self, h):
            self.base.forget(h)
            self.switch()

    twin = plain.DetectInMDP(Forgetful, 5)
    assert_same_restarts(run(f"{LOCK} learner=steady_lsvi learner.threshold=5"), LOCK, twin)
    assert twin.forgotten == [1, 1]  # the prizes lie at the last step


@pytest.mark.parametrize(
    ("world", "learner"),
    [
        ("environment=multi_armed environment.means=[[0.3,0.7],[0.7,0.3],[0.3,0.7]]", "detect"),
        ("environment=random_mdp environment.segments=3", "adaptive_lsvi"),
        ("environment=combination_lock environment.segments=3", "steady_lsvi"),
    ],
)
def test_each_change_is_found_soon_and_nothing_else(world, learner):
    found = restarts(run(f"{world} learner={learner} teacher=none episodes=3000"))
    assert len(found) == 2 and 1000 <= found[0] < 1060 and 2000 <= found[1] < 2060


@pytest.mark.parametrize(
    "world",
    [
        "environment.segments=1 environment.features=interaction",
        "environment.segments=1 environment.noise=0 environment.link=clipped",
        "environment=multi_armed environment.noise=0",
        "environment=multi_armed environment.noise=100 environment.means=[0,0.01]",  # 0 or 1
        "environment=multi_armed environment.clip=false environment.means=[900,1000]",
        "environment=combination_lock environment.segments=1 environment.success=1",
        "environment=river_swim environment.segments=1",
    ],
)
@pytest.mark.parametrize("base", ["default", "lazy", "uniform"])
def test_a_still_world_raises_no_alarm(world, base):
    words = f"{world} teacher=none episodes=3000 learner=detect learner.base={base}"
    assert restarts(run(words)) == []


def test_a_plug_in_is_not_restarted_for_getting_better():
    class Late(bandit.Refitting):
        def policy(self, contexts):
            return super().policy(contexts) if len(self.samples) > 150 else np.full((7, 3), 1 / 3)

    words = f"{INTERACTION} environment.segments=1 environment.weight_scale=3"
    trace = run(words, learner=Detect(Late(), 16, True))
    assert (
        restarts(trace) == [] and trace["reward"][150:].mean() > trace["reward"][:150].mean() + 0.2
    )


def test_all_three_goals_are_met_at_once_and_the_teacher_is_the_cause():
    words = "learner=steady_linucb environment.drift=0.3 environment.target_seed=5 seed=1"
    words += " teacher.budget=0.2"
    taught, untaught = (run(f"{words} teacher={teacher}") for teacher in ("push", "none"))
    assert taught["mismatch"].mean() < 0.03 and taught["policy_change"].mean() < 0.002
    assert untaught["mismatch"].mean() > 1 and untaught["regret"].mean() < 0.006


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learner=detect learner.threshold=0", "learner.threshold=0"),
        ("learner=detect learner.threshold=1000", "learner.threshold=1000"),
        ("learner=steady_linucb learner.base.growth=-1", "learner.base.growth=-1"),
        ("environment=river_swim learner=lazy learner.measure=volume", "a world with features"),
    ],
)
def test_bad_settings_are_refused(words, message):
    with pytest.raises(Refusal, match=message):
        build(words)


@pytest.mark.parametrize("base", ["sliding_window_linucb", "discounted_linucb", "thompson"])
def test_lazy_switches_as_its_base_forgets(base):
    world = "environment.segments=20 environment.drift=3 environment.features=interaction"
    alone, lazy = (
        run(f"{world} teacher=none {words}")
        for words in (f"learner={base}", f"learner=lazy learner.base={base}")
    )
    assert lazy["regret"].sum() < 2 * alone["regret"].sum()
    assert (lazy["policy_change"] > 0).sum() < 0.7 * (alone["policy_change"] > 0).sum()


def test_lazy_waits_no_longer_than_it_did_when_a_plug_ins_memory_was_full():
    """The plans come after 1, 2, 3, 5, 8 and 12 samples, and from then on after every 4."""
    (base := InPython()).forgets_after = 12
    found = run(f"{BANDIT} episodes=30", learner=Lazy(base, "sample", None))
    assert (np.flatnonzero(found["policy_change_sup"]) + 1)[-6:].tolist() == [8, 12, 16, 20, 24, 28]


class Forgetful:
    """Greedy on discounted means. It does not say that it forgets."""

    def start(self, task, rng):
        self.sums, self.counts = np.zeros((2, task.actions))

    def policy(self, contexts):
        scores = (self.sums + 1) / (self.counts + 1)
        return np.eye(len(scores))[[scores.argmax()] * len(contexts)]

    def update(self, context, action, reward):
        self.sums, self.counts = 0.99 * self.sums, 0.99 * self.counts
        self.sums[action] += reward
        self.counts[action] += 1


def test_lazy_keeps_up_with_a_plug_in_that_forgets_unannounced():
    world = "environment=multi_armed environment.segments=10 environment.drift=1 teacher=none"
    worlds = [f"{world} episodes=5000 seed={seed}" for seed in range(3)]
    alone = [run(words, learner=Forgetful()) for words in worlds]
    lazy = [run(words, learner=Lazy(Forgetful(), "auto", None)) for words in worlds]
    assert sum(t["regret"].sum() for t in lazy) < 2 * sum(t["regret"].sum() for t in alone)


def test_lazy_around_an_unknown_memory_equals_its_plain_version():
    found = run(BANDIT, learner=Lazy(InPython(), "sample", None))
    twin = plain.LazyOfUnknownMemory(InPython, plain.sample_size, 1.5)
    assert_close(found, run(BANDIT, learner=twin))
    assert 20 < (found["policy_change"] > 0).sum() < 45  # about √(2K)


def test_a_plug_in_of_unknown_class_is_measured_by_counts():
    found, expected = (
        run(BANDIT, learner=Lazy(InPython(), own, None)) for own in ("auto", "counts")
    )
    assert_close(found, expected)


def test_a_growth_of_0_plans_after_every_sample():
    assert_close(run(f"{BANDIT} learner=lazy learner.growth=0"), run(f"{BANDIT} learner=linucb"))


@pytest.mark.parametrize("learner", ["restart", "restart_linucb"])
@pytest.mark.parametrize("segments", [5, 20])
def test_default_restarts_come_no_sooner_after_a_change_than_by_chance(learner, segments):
    trial = build(f"learner={learner} environment.segments={segments}")
    period = trial.learners[0].period
    delays = -np.array(trial.dynamics.changes) % period / period
    assert delays.min() > 0 and delays.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("learner", ["thompson", "bandit_over_bandit"])
def test_the_defaults_explore_enough_to_find_the_best_arm(learner):
    words = f"environment=multi_armed teacher=none learner={learner} episodes=10000"
    assert max(run(f"{words} seed={seed}")["regret"].mean() for seed in range(5)) < 0.05
