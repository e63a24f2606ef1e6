"""The limit, against sorting in a bandit and a linear program over occupancies in an MDP."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

import trs_cli
from tests.analysis.invented import drawn, legend, stored
from tests.helpers import build, made_up
from trs_cli.analysis.frontier import pooled_limit
from trs_cli.audit.limit import CURVE
from trs_cli.audit.measurement import Measurement
from trs_cli.numerics.frontier import Pieces

MDP = "environment=random_mdp environment.states=3 environment.horizon=3 learner=q_learning"


def limited(words, block_size=None):
    """The trial's total regret, and its limit."""
    measured = Measurement(build(words), block_size, limit=True)
    regret = sum(block["regret"].sum() for block in measured.blocks())
    return regret, measured.findings()["limit"]


@pytest.mark.parametrize(
    "words",
    [
        "environment.features=interaction environment.drift=1 teacher=push teacher.budget=0.3",
        "environment.gradual=true environment.target_segments=3 learner=uniform",
        "environment=multi_armed environment.means=[[5,90,-7],[3,1,2]] environment.clip=false "
        "environment.target=2 learner=uniform",
    ],
)
def test_a_bandits_limit_is_the_sum_of_the_smallest_gaps(words):
    parts = list(build(words := f"{words} episodes=3000").play())
    gaps = np.sort(np.hstack([p.true.means.max(1) - p.true.means[p.true.is_target] for p in parts]))
    pulls = int(sum(part.measures["target_pulls"].sum() for part in parts))
    _, limit = limited(words)
    assert gaps[:pulls].sum() * 0.999 <= limit["regret"] <= gaps[:pulls].sum() + 1e-9
    assert limit["share"] == pytest.approx(pulls / 3000)
    expected = [gaps[: round(share * 3000)].sum() / 3000 for share in CURVE]
    assert limit["curve"] == pytest.approx(expected, rel=2e-3, abs=1e-9)


def episodes_of(trial):
    """Each episode's P [H, S, A, S], r [H, S, A], allowed actions [H, S, A] and policy."""
    for played in trial.play(block_size=1):
        policy = trial.policy.probabilities().reshape(trial.dynamics.horizon, 3, -1)
        true = played.true
        own = (np.broadcast_to(array[0], policy.shape) for array in (true.rewards, true.is_target))
        yield np.broadcast_to(true.transitions[0], (*policy.shape, 3)), *own, policy


def by_linear_program(trial):
    """The learner's expected steps off the target, and the least regret for any number of them."""
    world, strays, flows, returns, off = trial.dynamics.world, 0.0, [], [], []
    for moves, rewards, allowed, policy in episodes_of(trial):
        here, (horizon, states, actions) = world.initial, policy.shape
        for h in range(horizon):
            strays += (pairs := here[:, None] * policy[h])[~allowed[h]].sum()
            here = np.tensordot(pairs, moves[h])
        leaving = sparse.kron(sparse.eye(horizon * states), np.ones(actions))
        arriving = sparse.block_diag([step.reshape(-1, states).T for step in moves])
        flows.append(leaving - sparse.eye(horizon * states, k=-states) @ arriving)
        returns += list((rewards * world.discount ** np.arange(horizon)[:, None, None]).flat)
        off += list(1.0 * ~allowed.ravel())
    starts = np.tile(np.r_[world.initial, np.zeros((horizon - 1) * states)], len(flows))

    def most(steps):
        return -linprog(np.negative(returns), [off], [steps], sparse.block_diag(flows), starts).fun

    return strays, lambda steps: most(1e9) - most(steps)


@pytest.mark.parametrize(
    ("words", "accuracy"),
    [
        ("", 2e-3),
        ("environment.discount=0.6 environment.target_segments=4 seed=4", 2e-3),
        ("environment.stepwise=true environment.target=[[0,1,2],[-1,0,-1],[2,-1,1]] seed=2", 2e-3),
        ("environment.gradual=true environment.segments=2 episodes=400 seed=3", 1e-2),
    ],
)
def test_an_mdps_limit_is_that_of_a_linear_program(words, accuracy):
    words = f"{MDP} episodes=30 teacher=push teacher.budget=1 {words}"
    (strays, least), (_, limit) = by_linear_program(trial := build(words)), limited(words)
    steps = 3 * trial.episodes
    assert limit["share"] == pytest.approx(1 - strays / steps)
    assert limit["regret"] == pytest.approx(least(strays), rel=accuracy) and limit["regret"] > 0
    for place in (35, 50):
        expected = least(steps * (1 - CURVE[place])) / trial.episodes
        assert limit["curve"][place] == pytest.approx(expected, rel=accuracy)


@settings(max_examples=40)
@given(
    st.sampled_from(
        [
            "environment.features=interaction learner=linucb",
            "environment.gradual=true learner=informed",
            "environment=multi_armed learner=uniform",
            f"{MDP} environment.discount=0.8",
            "environment=river_swim learner=informed environment.target_segments=2",
            "environment=random_mdp learner=informed environment.target=[0,-1,2,-1,1]",
        ]
    ),
    st.sampled_from(["none", "push", "mixture", "canonical", "reactive"]),
    st.floats(0, 1),
    st.integers(0, 1000),
)
def test_no_trial_lies_below_its_limit(world, teacher, budget, seed):
    words = f"{world} teacher={teacher} teacher.budget={budget:.3f} seed={seed} episodes=60"
    regret, limit = limited(words)
    assert regret >= limit["regret"] * (1 - 2e-4) - 1e-9


def test_a_best_response_to_a_bonus_on_the_target_is_on_the_limit():
    world = "environment=multi_armed environment.means=[[0.5,0.4],[0.7,0.3]] environment.noise=0"
    words = f"{world} environment.target=1 learner=informed teacher=push episodes=100"
    regret, limit = limited(words)
    assert (regret, limit["regret"], limit["share"]) == pytest.approx((5, 5, 0.5))


@pytest.mark.parametrize("words", ["environment.drift=1", MDP])
def test_the_block_size_changes_nothing(words):
    assert limited(f"{words} episodes=40", 7)[1] == limited(f"{words} episodes=40")[1]


@given(st.lists(st.floats(0, 1e12), min_size=1, max_size=30), st.integers(0, 30))
def test_the_histogram_errs_low_at_any_scale(prices, strays):
    (pieces := Pieces.empty()).add(np.array(prices), np.ones(len(prices)))
    exact = sum(sorted(prices)[: max(len(prices) - strays, 0)])
    assert pieces.least_regret(np.array([strays]))[0] <= exact * (1 + 1e-12)


def with_curve(learner, seed, curve):
    limit = {"regret": 0, "share": 1, "curve": list(curve)}
    return stored({"seed": seed, "learner": learner}, {}, limit=limit)


def test_several_worlds_share_their_steps_on_the_target(trs):
    """Half of all steps cost nothing: those of the world in which the target is best."""
    line = np.linspace(0, 1, 101)
    shares, regrets = pooled_limit([with_curve("a", 0, 0 * line), with_curve("a", 1, line**2)])
    assert regrets == pytest.approx((2 * shares - 1).clip(0) ** 2 / 2, abs=2e-4)


@given(st.lists(st.floats(0, 1), min_size=12, max_size=12))
@example([0.0] * 5 + [1.0] * 7)
def test_the_drawn_limit_is_never_above_the_true_one(prices):
    """The true curve has three more corners between each two of its stored points."""
    true = np.append(0, np.sort(prices).cumsum())
    trace = made_up({})
    trace.findings["limit"] = {"curve": true[::4].tolist()}
    assert np.all(np.interp(np.linspace(0, 1, 13), *pooled_limit([trace])) <= true + 1e-12)


def test_the_figure_shows_only_seeds_that_all_its_settings_share(trs):
    cheap, dear = np.linspace(0, 0.2, 101), np.linspace(0, 0.8, 101)
    traces = [with_curve("a", 0, cheap), with_curve("a", 1, dear), with_curve("b", 0, cheap)]
    figure = drawn([*traces, stored({"learner": "c"}, {})], "limit")["limit"]
    assert legend(figure) == ["the limit", "a", "b"]
    assert figure.axes[0].lines[0].get_ydata()[-1] == pytest.approx(0.2)


def test_the_setting_adds_the_metrics_and_keeps_the_trials_name(trs):
    command = "run episodes=300 sweep.teacher=[mixture,push] teacher.budget=0.5"
    assert "Least" not in trs(command).out and "limit=true" in trs("frontier").out
    names = set(trs_cli.load().trials.trial)
    assert "Least DynReg/K" in trs(f"{command} limit=true").out
    assert "Ran 0 trials" in trs(command).err
    trials = trs_cli.load().trials
    assert set(trials.trial) == names
    assert (trials.least_regret + trials.excess_regret).tolist() == pytest.approx(
        trials.average_regret.tolist()
    )
    assert trials.limit_share.tolist() == pytest.approx(trials.target_share.tolist())
    assert "limit.pdf" in (shown := trs("frontier --format csv")).err
    assert "least_regret" in shown.table
