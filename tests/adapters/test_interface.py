"""Any learner wraps any other, in Python or compiled, in a bandit or an MDP."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from tests.adapters.test_forms import Compiled, InPython
from tests.helpers import Fixed, assert_close, build, grid, measured, run
from trs_cli import Bandit, Refusal, RewardModel, Rounds, compiled
from trs_cli.learners.wrappers.restart import Restart

ARMS, CONTEXTS, MDP = "environment=multi_armed", "environment.probes=20", "environment=random_mdp"


def built_in(words):
    return grid().single(words.split()).component("learner")


class Through:
    """Passes every call on."""

    def __init__(self, base):
        self.base = base

    def start(self, task, rng):
        self.learner = task.start_learner(self.base, rng)

    def plan(self, episode, policy):
        self.learner.plan(episode, policy)

    def act(self, situation):
        return self.learner.act(situation)

    def learn(self, sample):
        self.learner.learn(sample)


class ThroughState(NamedTuple):
    learner: object

    @compiled
    def plan(self, episode, policy):
        self.learner.plan(episode, policy)

    @compiled
    def act(self, situation):
        return self.learner.act(situation)

    @compiled
    def learn(self, sample):
        self.learner.learn(sample)


class CompiledThrough(Through):
    def start(self, task, rng):
        return ThroughState(task.start_learner(self.base, rng))


BASES = [
    *((CONTEXTS, name) for name in ("linucb", "thompson", "ucb", "uniform", "steady_linucb")),
    *((CONTEXTS, name) for name in ("informed", "bandit_over_bandit", InPython, Compiled)),
    *((MDP, name) for name in ("ucbvi", "q_learning", "adaptive_lsvi", InPython, Compiled)),
]


@pytest.mark.parametrize("wrapper", [Through, CompiledThrough])
@pytest.mark.parametrize(("world", "base"), BASES)
def test_a_wrapper_that_passes_calls_on_gives_its_bases_results(world, base, wrapper):
    def make():
        return base() if callable(base) else built_in(f"{world} learner={base}")

    words = f"{world} episodes=150 teacher=push"
    alone, wrapped = (measured(words, learner=own)[0] for own in (make(), wrapper(make())))
    for name in alone:
        np.testing.assert_array_equal(wrapped[name], alone[name], err_msg=name)


@pytest.mark.parametrize("wrapper", [Through, CompiledThrough])
@pytest.mark.parametrize(
    ("world", "outer"),
    [(CONTEXTS, "restart learner.period=40"), (CONTEXTS, "detect"), (MDP, "detect")],
)
def test_a_built_in_wrapper_reaches_a_base_through_a_plug_in(world, outer, wrapper):
    """Its resets, forecasts and forgetting of one step pass through."""
    words = f"{world} environment.drift=1 episodes=600 learner={outer}"
    words += " learner.threshold=1" * (outer == "detect")
    expected, learner = run(words), built_in(words)
    learner.base = wrapper(learner.base)
    assert expected["series.restarts"].sum() > 1
    assert_close(run(words, learner=learner), expected, 0)


class Exp3:
    def start(self, task, rng):
        self.losses = np.zeros(task.actions)

    def plan(self, episode, policy):
        weights = np.exp(-0.05 * self.losses)
        policy.chances[:] = weights / weights.sum()

    def learn(self, sample):
        self.losses[sample.action] += (1 - sample.reward) / sample.probability


class Exp3State(NamedTuple):
    losses: np.ndarray

    @compiled
    def plan(self, episode, policy):
        total = 0.0
        for loss in self.losses:
            total += np.exp(-0.05 * loss)
        for action, loss in enumerate(self.losses):
            policy.chances[:, action] = np.exp(-0.05 * loss) / total

    @compiled
    def learn(self, sample):
        self.losses[sample.action] += (1 - sample.reward) / sample.probability


class ShortExp3(Exp3):
    def policy(self, contexts):
        weights = np.exp(-0.05 * self.losses)
        return np.tile(weights / weights.sum(), (len(contexts), 1))

    def update(self, context, action, reward):
        self.losses[action] += (1 - reward) / self.policy([context])[0, action]


@pytest.mark.parametrize("world", [ARMS, CONTEXTS])
@pytest.mark.parametrize("wrap", [lambda base: base, lambda base: Restart(Through(base), 70)])
def test_exp3_gives_the_same_results_in_every_form(world, wrap):
    fast = SimpleNamespace(start=lambda task, rng: Exp3State(np.zeros(task.actions)))
    short, *others = (
        run(f"{world} episodes=200", learner=wrap(own)) for own in (ShortExp3(), Exp3(), fast)
    )
    for other in others:
        assert_close(other, short)


class Listening(Through):
    def start(self, task, rng):
        super().start(task, rng)
        self.heard = []

    def learn(self, sample):
        self.heard.append((sample.probability, self.learner.chances[sample.action]))
        super().learn(sample)


class Exploring(Through):
    """A third of its actions are uniform. It does not say so at a context."""

    def start(self, task, rng):
        super().start(task, rng)
        self.rng, self.actions, self.planned = rng, task.actions, task.new_policy()

    def plan(self, episode, policy):
        self.learner.plan(episode, self.planned)
        policy.chances[:] = 2 / 3 * self.planned.probabilities() + 1 / 3 / self.actions

    def act(self, situation):
        action = self.learner.act(situation)
        return self.rng.integers(self.actions) if self.rng.random() < 1 / 3 else action


class Stating(Exploring):
    def act(self, situation):
        self.learner.act(situation)
        situation.chances[:] = 2 / 3 * self.learner.chances + 1 / 3 / self.actions


@pytest.mark.parametrize(
    ("world", "base", "wrapper", "unknown"),
    [
        (ARMS, Exp3, Exploring, 0),
        (CONTEXTS, Exp3, Exploring, 0),
        (CONTEXTS, InPython, Exploring, 0),
        (f"{CONTEXTS} environment.features=interaction", "linucb", Exploring, 0.2),
        (f"{CONTEXTS} environment.features=interaction", "linucb", Stating, 0),
        (MDP, "ucbvi", Exploring, 0),
        (MDP, "q_learning", Exploring, 0),
    ],
)
def test_a_base_is_told_the_chance_with_which_its_wrapper_acted(world, base, wrapper, unknown):
    """It is never wrong. It is NaN where neither the wrapper nor any probe tells it."""
    inner = Listening(base() if callable(base) else built_in(f"{world} learner={base}"))
    trial = build(f"{world} episodes=200", learner=wrapper(inner))
    list(trial.play())
    told, own = np.array(inner.heard).T
    known, actions = ~np.isnan(told), trial.dynamics.actions
    assert np.mean(~known) <= unknown and len(set(told[known])) > 1
    np.testing.assert_allclose(told[known], 2 / 3 * own[known] + 1 / 3 / actions)


class Patchy(Exploring):
    """It explores only where the context's first number is positive, and does not say so."""

    def start(self, task, rng):
        super().start(task, rng)
        self.left_alone = task.probe_contexts[:, 0] <= 0

    def plan(self, episode, policy):
        super().plan(episode, policy)
        policy.chances[self.left_alone] = self.planned.probabilities()[self.left_alone]

    def act(self, situation):
        return (super() if situation.context[0] > 0 else self.learner).act(situation)


def test_no_chance_is_taken_from_probes_that_disagree():
    inner = Listening(built_in(f"{CONTEXTS} learner=ucb"))
    list(build(f"{CONTEXTS} episodes=20", learner=Patchy(inner)).play())
    assert np.isnan(np.array(inner.heard)[:, 0]).all()


class Flipping(NamedTuple):
    base: object

    @compiled
    def learn(self, sample):
        self.base.learn(sample._replace(reward=1 - sample.reward, probability=1))


class PythonFlipping:
    def __init__(self, base):
        self.base = base

    def start(self, task, rng):
        self.learner = task.start_learner(self.base, rng)

    def learn(self, sample):
        context = sample.context[::-1].copy()[::-1]  # equal, and in another layout
        self.learner.learn(sample._replace(reward=1 - sample.reward, context=context))


@pytest.mark.parametrize(("world", "name"), [(CONTEXTS, "linucb"), (MDP, "ucbvi")])
def test_a_wrapper_that_changes_the_samples_needs_learn_alone(world, name):
    words = f"{world} episodes=80 learner={name}"
    flipper = SimpleNamespace(intercept=lambda step: 1 - step.reward)
    expected = run(f"{words} teacher.total=1000", teacher=flipper)
    base = built_in(words)
    fast = SimpleNamespace(start=lambda task, rng: Flipping(task.start_learner(base, rng)))
    for learner in (fast, PythonFlipping(base)):
        found = run(f"{words} teacher=none", learner=learner)
        for measure in ("regret", "mismatch", "policy_change"):
            np.testing.assert_array_equal(found[measure], expected[measure])


def changing(change):
    class Changing(PythonFlipping):
        def learn(self, sample):
            if (changed := change(sample)) is not None:
                self.learner.learn(changed)

    return Changing


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"action": 3}, "action that does not exist"),
        ({"state": -1}, "state that does not exist"),
        ({"h": 5}, "step or a state"),
        ({"successor": 5}, "state that does not exist"),
        ({"reward": np.nan}, "no finite reward"),
        ({"context": np.zeros(2)}, "context of another length"),
    ],
)
def test_what_a_wrapper_passes_on_is_checked(fields, message):
    wrapper = changing(lambda sample: sample._replace(**fields))
    with pytest.raises(Refusal, match=message):
        run(f"{MDP} episodes=5", learner=wrapper(built_in(f"{MDP} learner=ucbvi")))


def test_a_window_takes_back_only_the_steps_that_it_was_given():
    words = f"{MDP} episodes=60 learner=sw_opea_relaxed learner.window=4"
    states, base = [], built_in(words)
    keeper = SimpleNamespace(start=lambda *given: states.append(base.start(*given)) or states[0])
    run(words, learner=changing(lambda s: s if s.h != 2 or s.episode > 57 else None)(keeper))
    assert states[0].seen.visits.min() == 0
    assert states[0].seen.visits.sum(axis=1).tolist() == [5, 5, 2, 5, 5]


def test_the_short_form_is_given_only_whole_episodes():
    base = InPython()
    base.update = lambda *episode: episodes.append(episode)
    episodes = []
    wrapper = changing(lambda s: None if s.episode % 3 == 0 and s.h == s.episode // 3 else s)
    run(f"{MDP} episodes=15", learner=wrapper(base))
    assert len(episodes) == 10


def test_one_base_started_twice_is_two_learners():
    class Pair(Through):
        def start(self, task, rng):
            self.learner, self.idle = (task.start_learner(self.base, rng) for _ in range(2))

        def learn(self, sample):
            self.learner.learn(sample)
            self.idle.learn(sample._replace(reward=0.0))

    words = f"{ARMS} episodes=100"
    assert_close(run(words, learner=Pair(Exp3())), run(words, learner=Exp3()))


def planning(actions, **methods):
    def plan(episode, policy):
        policy.actions[:] = np.resize(actions, len(policy.actions))

    return SimpleNamespace(**{"plan": plan} | methods)


@pytest.mark.parametrize(
    ("world", "learner", "message"),
    [
        (CONTEXTS, planning([0, 1]), "depends on the context, so it needs an act"),
        (MDP, planning([0], act=lambda at: 1), "policy gives no chance"),
        (MDP, planning([0], act=lambda at: "left"), "act.. returned 'left' in episode 1"),
        (MDP, planning([0], act=lambda at: 3), "not an action from 0 to 2"),
        (MDP, planning([0], plan=lambda episode, policy: [1]), "should write into policy"),
        (CONTEXTS, planning([0], act=lambda at: at.chances.fill(1)), "sums to 5 in episode 1"),
        (MDP, Through("linucb"), "name one with learner.base="),
        (MDP, SimpleNamespace(learn=print), "has no method policy.. and update.., nor plan"),
    ],
)
def test_a_mistake_in_a_learner_is_named(world, learner, message):
    with pytest.raises(Refusal, match=message):
        run(f"{world} episodes=5", learner=learner)


def test_a_base_must_fit_the_world():
    with pytest.raises(Refusal, match="does not fit an MDP"):
        build(MDP, learner=Through(built_in("learner=linucb")))


class Peeking:
    """Plays the best poisoned reward of each round."""

    def start(self, task, rng):
        self.oracle, self.probes = task.oracle, task.probe_contexts
        task.note("It peeks.")

    def plan(self, episode, policy):
        policy.actions[:] = 0

    def act(self, situation):
        assert (self.oracle.true(situation.episode).contexts == situation.context).all()
        return self.oracle.poisoned(situation.episode).rewards.argmax()


def test_the_oracle_tells_the_models_and_leaves_a_caveat():
    words, learner = f"{CONTEXTS} episodes=50 teacher=reactive teacher.total=inf", Peeking()
    trace, findings = measured(words, 7, learner=Through(learner))
    assert trace["target_pulls"].all() and learner.probes.shape == (20, 10)
    assert "told the true and poisoned models" in findings["caveat"]
    assert findings["notes"] == ["It peeks."] and findings["teacher_caveat"] is None
    assert measured(words, learner=Through(Exp3()))[1]["caveat"] is None
    with pytest.raises(Refusal, match="episode 1, which is not under way"):
        learner.oracle.true(0)


class Spiteful(NamedTuple):
    reward: float

    @compiled
    def intercept(self, step):
        return step.reward if step.action == step.target else self.reward


def test_a_compiled_teacher_gives_the_results_of_its_python_twin():
    def teacher(reward):
        return SimpleNamespace(start=lambda task, rng: Spiteful(reward))

    words = f"{MDP} episodes=40 teacher.total=300"
    slow = SimpleNamespace(intercept=lambda step: step.reward * (step.action == step.target))
    assert_close(run(words, teacher=teacher(0.0)), run(words, teacher=slow), 0)
    with pytest.raises(Refusal, match="outside the range"):
        run(words, teacher=teacher(-1.0))


def two_arms(means, canonical):
    def draw(rounds):
        return Rounds(np.zeros((len(rounds), 0)), means(rounds)[:, 0], np.ones(len(rounds), int))

    model = RewardModel(means, canonical)
    return Fixed(
        Bandit(2, np.zeros((1, 0)), np.ones(1, int), draw, changes=[10], reward_model=model)
    )


def test_a_world_of_ones_own_can_give_its_reward_model():
    """The first arm falls from 0.9 to 0.6, and the second pays 0.5."""

    def means(rounds):
        return np.where(rounds[:, None, None] < 10, [0.9, 0.5], [0.6, 0.5])

    words = "episodes=20 teacher=push teacher.budget=0.1 learner=informed"
    trace, findings = measured(words, environment=two_arms(means, np.array([[[0.0, 1]]])))
    assert findings["audit"]["true_variation"] == pytest.approx(0.3)
    assert trace["target_pulls"].tolist() == [0] * 10 + [1] * 10
    with pytest.raises(Refusal, match=r"canonical has shape \[2\], not \[1, 1, 2\]"):
        build(words, environment=two_arms(means, np.array([0.0, 1])))
