import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from tests.helpers import Fixed, assert_close, build, measured, run
from trs_cli import Refusal, load
from trs_cli.numerics.planning import optimal_q
from trs_cli.store.trace import read_trace

TASK = "environment=gymnasium teacher=none"
CLIFF = f"{TASK} environment.id=CliffWalking-v1 environment.horizon=20"
TAXI = "Taxi-v4"
UP, RIGHT, DOWN, LEFT = range(4)  # on the cliff


class Corridor(gymnasium.Env):
    """Action 1 walks on at a price of 1, and the third such step ends it with a prize of 5."""

    observation_space, action_space = Discrete(4), Discrete(2)

    def __init__(self, tip=0, starts=1, chance=1.0):
        self.tip, self.starts = tip, starts
        self.P = {
            s: [[(chance, s, -2, False)], [(1.0, min(s + 1, 3), 5 if s > 1 else -1, s > 1)]]
            for s in range(4)
        }

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(self.starts))
        return self.state, {}

    def step(self, action):
        _, self.state, reward, over = self.P[self.state][action][0]
        return self.state, reward + self.tip, over, False, {}


class Coin(gymnasium.Env):
    """Each step pays 0.1 and moves on by one state or by two. It never ends."""

    action_space = Discrete(2)

    def __init__(self, size=3, drawn=0.9, lasts=None, restless=False, habit="none", tilted=None):
        self.observation_space, self.drawn, self.lasts = Discrete(size), drawn, lasts
        self.size, self.restless, self.habit, self.resets = size, restless, habit, 0
        self.initial_state_distrib = np.full(size, 1 / size)
        self.P = [
            [[(p, (s + n) % size, 0.1, False) for p, n in [(0.9, 1), (0.1, 2)]] for _ in range(2)]
            for s in range(size)
        ]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = int(self.np_random.integers(self.size)), 0
        self.resets += 1
        if self.restless and self.resets > 5:
            self.P[0][0] = [(0.89, 1, 0.1, False), (0.11, 2, 0.1, False)]
        self.state *= self.habit != "starts_first"
        return self.state if self.habit == "old_reset" else (self.state, {})

    def step(self, action):
        self.state = (self.state + 1 + (self.np_random.random() > self.drawn)) % self.size
        self.steps += 1
        ends = [False] if self.habit == "old_step" else [False, self.steps == self.lasts]
        return np.int64(self.state), np.float32(0.1), *ends, {}


class FixedStart(Coin):
    """It draws one number in each step, and no other."""

    def __init__(self):
        super().__init__(drawn=0.5)
        self.initial_state_distrib = np.eye(3)[0]
        self.P = [[[(0.5, (s + n) % 3, 0.1, False) for n in (1, 2)]] * 2 for s in range(3)]

    def reset(self, seed=None, options=None):
        gymnasium.Env.reset(self, seed=seed)
        self.state, self.steps = 0, 0
        return 0, {}


@pytest.fixture(autouse=True)
def corridor(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Fixed-v0", EnvSpec("Fixed-v0", FixedStart))
    monkeypatch.setitem(gymnasium.registry, "Corridor-v0", EnvSpec("Corridor-v0", Corridor))
    monkeypatch.setitem(gymnasium.registry, "Coin-v0", EnvSpec("Coin-v0", Coin))


class Always:
    def __init__(self, action):
        self.action = action

    def start(self, task, rng):
        self.chances = np.eye(task.actions)[np.full((task.horizon, task.states), self.action)]

    def policy(self):
        return self.chances

    def update(self, states, actions, rewards):
        pass


@pytest.mark.parametrize(
    ("name", "horizon", "lowest"),
    [("FrozenLake-v1", 30, 0), ("CliffWalkingSlippery-v1", 60, -100), (TAXI, 15, -10)],
)
def test_the_best_value_is_what_its_policy_earns_in_gymnasium(name, horizon, lowest):
    trial = build(f"{TASK} environment.id={name} environment.horizon={horizon} episodes=1")
    world, env, returns = trial.dynamics.world, gymnasium.make(name), np.zeros(600)
    best = next(trial.play()).best[0] * world.reward_scale + lowest * horizon
    policy = optimal_q(world.models, horizon, 1.0)[0].argmax(axis=-1)
    env.reset(seed=0)
    for episode in range(len(returns)):
        state, _ = env.reset()
        for actions in policy:
            state, reward, over, *_ = env.step(int(actions[state]))
            returns[episode] += reward
            if over:
                break
    assert best == pytest.approx(returns.mean(), abs=3.5 * returns.std() / len(returns) ** 0.5)
    assert f"is {best:.4g}, in its own units" in world.notes[0]


@pytest.mark.parametrize(("action", "earned"), [(LEFT, -20), (RIGHT, -2000)])
def test_regret_is_exact_in_the_units_of_the_task(action, earned):
    trace, findings = measured(f"{CLIFF} episodes=2", learner=Always(action))
    np.testing.assert_allclose(trace["regret"] * findings["reward_scale"], -13 - earned)


def test_an_episode_that_is_over_earns_nothing_and_counts_for_no_mismatch():
    words = f"{TASK} environment.id=Corridor-v0 environment.horizon=5 episodes=1"
    trace, _ = measured(f"{words} environment.target=[1,1,1,1]", learner=Always(1))
    assert trace["step.state"].tolist() == [[0, 1, 2, 4, 4]]
    np.testing.assert_allclose(7 * trace["step.reward"] - 2, [[-1, -1, 5, 0, 0]], atol=1e-12)
    one_of_three = run(f"{words} environment.target=[1,1,1,0]", learner=Always([1, 0, 1, 1, 0]))
    assert one_of_three["mismatch"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("target", "steps"), [("optimal", 13), ("detour", 15)])
def test_the_named_targets_walk_along_the_cliff_or_a_row_above(target, steps):
    played = next(build(f"{CLIFF} episodes=1 environment.target={target}").play())
    assert 100 * (20 - played.target_value[0]) == pytest.approx(steps)


def test_a_list_of_options_drifts():
    maps = "[{desc:[SG,FF],is_slippery:false},{desc:[SH,GF],is_slippery:false}]"
    trace, findings = measured(f"{TASK} environment.options={maps} episodes=4", learner=Always(2))
    assert trace["regret"].tolist() == [0, 0, 1, 1]
    assert (findings["changes"], findings["horizon"]) == ([3], 100)


def test_the_default_learner_finds_the_way_and_the_figure_shows_it(trs):
    trs(f"run {CLIFF} episodes=600 workers=1")
    (path,) = Path("outputs/single/traces").iterdir()
    learned, target = map(read_trace(path).findings["grid"].get, ["learned", "target"])
    assert np.flatnonzero(learned["visits"]).tolist() == list(range(24, 37))
    assert learned["actions"][24:37] == [RIGHT] * 11 + [DOWN, UP]
    assert np.flatnonzero(target["visits"]).tolist() == [*range(12, 25), 35, 36]
    panels = load("outputs/single").plot(only="grid_world")["grid_world"].axes
    assert [(p.get_title(), len(p.patches)) for p in panels] == [("Learned", 37), ("Target", 37)]


def test_lsvi_learns_the_cliff_with_its_default_radius():
    trace, findings = measured(f"{CLIFF} learner=f_lsvi episodes=4000")
    assert 100 * trace["regret"][-100:].mean() < 0.5 and len(findings["notes"]) == 1


@pytest.mark.parametrize("learner", ["sw_opea_relaxed", "restart_q_ucb", "restart_q_ucb_staged"])
def test_every_bonus_is_in_the_tasks_own_units(learner):
    key, own = ("radius", 0.25 / 100**2) if "opea" in learner else ("exploration", 0.05 / 100)
    words = f"{CLIFF} episodes=300 learner={learner}"
    unscaled = Fixed(replace(build(words).dynamics.world, reward_scale=1.0))
    assert_close(run(words), run(f"{words} learner.{key}={own}", environment=unscaled))


def test_the_target_share_leaves_out_the_steps_after_the_end(trs):
    trs(f"run {TASK} learner=uniform episodes=1000")
    assert load().trials.target_share[0] == pytest.approx(0.25, abs=0.02)
    (curve,) = load().plot(only="target_pulls")["target_pulls"].axes[0].lines
    assert curve.get_ydata().mean() == pytest.approx(0.25, abs=0.03)


def test_gradual_drift_glides_from_one_table_to_the_next():
    ground = "environment.options=[{is_slippery:false},{is_slippery:true}]"
    played = build(f"{TASK} {ground} environment.gradual=true episodes=5").play()
    ahead = np.concatenate([part.true.transitions[:, 0, 2, 1] for part in played])
    assert ahead == pytest.approx(np.linspace(1, 1 / 3, 5))


def test_margin_teaches_the_detour_though_the_target_leaves_most_states_unvisited():
    trace = run(f"{CLIFF} teacher=margin episodes=1500")
    assert trace["mismatch"][-150:].max() == 0


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("id=CartPole-v1", "publishes no transition table"),
        ("id=Taxi-v1", f"use `{TAXI}`"),
        (f"id={TAXI} environment.options.fickle_passenger=true", "not its whole dynamics"),
        ("id=Corridor-v0 environment.options.tip=1", "which P does not list"),
        ("id=Corridor-v0 environment.options.starts=2", "starts at random"),
        ("id=Corridor-v0 environment.options.chance=0.5", "P sums to 0.5"),
        ("options.is_slippery=no", "options.is_slippery=no: should be true or false"),
        ("options.is_slippery=nope", "should be true or false"),
        ("id=Coin-v0 environment.options.tilted=off", "should be true or false"),
        ("id=Coin-v0 environment.options.lasts=2", "truncates an episode after 2 steps"),
        ("id=Coin-v0 environment.options.lasts=99", "max_episode_steps=99"),
        ("id=Coin-v0 environment.options.restless=true", "changes its table P"),
        ("id=Coin-v0 environment.options.drawn=0.5", "led from state .* a chance of 0.9"),
        ("id=Coin-v0 environment.options.drawn=1", "a chance of 0.9"),
        ("id=Coin-v0 environment.options={size:900,drawn:0.8}", r"P\[s\]\[a\]\[0\] came"),
        ("id=Coin-v0 environment.options.habit=starts_first", "started in state 0"),
        ("id=Coin-v0 environment.options.habit=old_step", "step should return .*truncated"),
        ("id=Coin-v0 environment.options.habit=old_reset", r"should return \(state, info\)"),
        ("options.map_name=null", "draws another table each time"),
        ("options.slip=1", "unexpected keyword argument 'slip'"),
        ("options.max_episode_steps=5000", "set environment.horizon"),
        ("options=[{map_name:4x4},{map_name:8x8}]", "segment 2 should have the states"),
        ("target=[0,1]", "for each of 16 states"),
    ],
)
def test_what_cannot_be_played_exactly_is_refused(words, reason):
    with pytest.raises(Refusal, match=reason):
        build(f"{TASK} environment.{words}")


@pytest.mark.parametrize(
    ("options", "best"),
    [("{}", 10), ("{size:900}", 10), ("{lasts:100}", 10), ("{lasts:2,max_episode_steps:2}", 0.2)],
)
def test_a_task_that_follows_its_table_to_single_precision_is_played(options, best):
    trial = build(f"{TASK} environment.id=Coin-v0 environment.options={options} episodes=1")
    assert f"is {best}, in its own units" in trial.dynamics.world.notes[0]


def test_the_checks_actions_are_independent_of_the_tasks_draws():
    words = "environment=gymnasium environment.id=Fixed-v0 environment.target=optimal episodes=2"
    assert build(words).dynamics.actions == 2


def test_segments_cannot_have_different_time_limits():
    limits = "environment.options=[{max_episode_steps:80},{max_episode_steps:8}]"
    with pytest.raises(Refusal, match="time limit of the first"):
        build(f"environment=gymnasium {limits}")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(Refusal, match=r"pip install '\.\[gymnasium\]'"):
        build(TASK)
