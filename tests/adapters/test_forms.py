"""A learner may be written in Python or with compiled methods, and in the short form or not."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from tests.helpers import Fixed, assert_close, build, measured, run
from tests.oracles.bandit import Refitting
from tests.oracles.mdp import QLearning
from trs_cli import Bandit, Refusal, Rounds, compiled
from trs_cli.learners.wrappers.lazy import Lazy
from trs_cli.learners.wrappers.restart import Restart


class Tallies(NamedTuple):
    """Plays each action as often as it has paid, at a first context of its sign or in an MDP."""

    paid: np.ndarray

    @compiled
    def policy(self, contexts, chances):
        for i in range(len(contexts)):
            paid = self.paid[int(contexts[i, 0] > 0)]
            for action in range(len(paid)):
                chances[i, action] = paid[action] / sum(paid)

    @compiled
    def update(self, context, action, reward):
        self.paid[int(context[0] > 0), action] += reward


class StepTallies(NamedTuple):
    paid: np.ndarray

    @compiled
    def policy(self, chances):
        for h, state, action in np.ndindex(chances.shape):
            chances[h, state, action] = self.paid[h, state, action] / sum(self.paid[h, state])

    @compiled
    def update(self, states, actions, rewards):
        for h in range(len(actions)):
            self.paid[h, states[h], actions[h]] += rewards[h]


class Compiled:
    def start(self, task, rng):
        if hasattr(task, "states"):
            return StepTallies(np.ones((task.horizon, task.states, task.actions)))
        return Tallies(np.ones((2, task.actions)))


class InPython:
    def start(self, task, rng):
        self.paid = Compiled().start(task, rng).paid

    def policy(self, contexts=None):
        paid = self.paid if contexts is None else self.paid[1 * (contexts[:, 0] > 0)]
        return paid / paid.sum(axis=-1, keepdims=True)

    def update(self, seen, action, reward):
        where = (int(seen[0] > 0),) if self.paid.ndim == 2 else (range(len(action)), seen[:-1])
        self.paid[*where, action] += reward


@pytest.mark.parametrize("world", ["linear_bandit", "random_mdp"])
def test_a_compiled_learner_gives_the_results_of_its_python_twin(world):
    words = f"environment={world} episodes=90"
    for wrap in (lambda base: base, lambda base: Restart(base, 40)):
        assert_close(run(words, learner=wrap(Compiled())), run(words, learner=wrap(InPython())))


def test_samples_wait_for_a_plan_however_many_they_are():
    """The waits grow to 768 rounds, and a reset falls into one of them."""

    def wrapped(base):
        return Restart(Lazy(base, "sample", 3.0), 1700)

    words = "episodes=2900 environment.probes=3"
    assert_close(run(words, learner=wrapped(Compiled())), run(words, learner=wrapped(InPython())))


def test_restarts_around_any_base_equal_a_learner_that_restarts_itself():
    words = "episodes=100 environment.probes=5"
    expected = run(words, learner=Refitting(period=30))
    assert_close(run(words, learner=Restart(Refitting(), 30)), expected)
    assert_close(run(f"{words} learner=restart learner.period=30"), expected)
    words = "episodes=100 environment=random_mdp"
    nested = Restart(Restart(QLearning(999, 0.05), 999), 30)
    assert_close(run(words, learner=nested), run(words, learner=QLearning(30, 0.05)))


def test_an_mdp_learner_may_have_optional_parameters():
    class Warm(QLearning):
        def policy(self, temperature=1):
            return super().policy()

    words = "episodes=20 environment=random_mdp"
    assert_close(run(words, learner=Warm(9, 0.05)), run(words, learner=QLearning(9, 0.05)))


def test_more_probes_than_sixteen_bits_can_count():
    def draw(rounds):
        return Rounds(np.ones((len(rounds), 1)), np.tile([1.0, 0], (len(rounds), 1)), 0 * rounds)

    world = Fixed(Bandit(2, np.ones((40_000, 1)), np.ones(40_000, int), draw))
    assert run("episodes=2 teacher=none", environment=world)["mismatch"].tolist() == [2, 2]
    with pytest.raises(Refusal, match="from 2 to 1,000 actions"):
        build("", environment=Fixed(Bandit(40_000, np.ones((1, 1)), np.ones(1, int), draw)))


class Allocating(Tallies):
    @compiled
    def update(self, context, action, reward):
        self.paid[0, 0] = np.zeros(3)[0]


class Misspelt(Tallies):
    @compiled
    def update(self, context, action, reward):
        self.payed[0, action] += reward


class Short(Tallies):
    @compiled
    def policy(self, contexts):
        self.paid[0, 0] = 1


class Silent(NamedTuple):
    paid: np.ndarray

    @compiled
    def reset(self):
        self.paid[:] = 0


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (Allocating, r"(?s)test_forms.py, line \d+: Allocating.update.*zeros.*make them in start"),
        (Misspelt, "Misspelt.update.. cannot be compiled: Unknown attribute 'payed'"),
        (Short, "called with 3 arguments, self included, and takes 2"),
        (Silent, r"Silent has no method policy.. and update.., nor plan"),
    ],
)
def test_a_mistake_in_a_compiled_learner_is_named_briefly(state, message):
    learner = SimpleNamespace(start=lambda task, rng: state(np.ones((2, 5))))
    with pytest.raises(Refusal, match=message) as refusal:
        run("episodes=5", learner=learner)
    assert len(str(refusal.value).splitlines()) <= 2


class Overreaching(Tallies):
    @compiled
    def update(self, context, action, reward):
        self.paid[0, action + 1] += reward


def test_an_index_out_of_bounds_names_its_method():
    learner = SimpleNamespace(start=lambda task, rng: Overreaching(np.ones((2, 5))))
    with pytest.raises(IndexError, match=r"out of bounds in Overreaching.update\(\)"):
        run("episodes=100", learner=learner)


class Counting(NamedTuple):
    """Plays action 0 until it has learnt from `patience` episodes, and then writes `later`."""

    seen: np.ndarray
    patience: int
    action: int
    later: float

    @compiled
    def plan(self, episode, policy):
        policy.actions[:] = 0 if self.seen[0] < self.patience else self.action
        policy.chances[:] = self.later

    @compiled
    def learn(self, sample):
        self.seen[0] += sample.last


def counting(*fields):
    return SimpleNamespace(start=lambda task, rng: Counting(np.zeros(1), *fields))


@pytest.mark.parametrize("world", ["", "environment=random_mdp environment.actions=5"])
@pytest.mark.parametrize(
    ("action", "chance", "message"),
    [
        (-1, 1.0, "sums to 5 in episode 3[01]"),
        (-1, np.nan, "holds nan"),
        (5, 0.0, "does not exist"),
    ],
)
def test_a_plan_that_is_no_policy_fails_in_any_block(world, action, chance, message):
    with pytest.raises(Refusal, match=message):
        run(f"{world} episodes=50", 7, learner=counting(30, action, chance))


def test_a_state_without_reset_starts_afresh():
    trace, _ = measured("episodes=10", learner=Restart(counting(3, 1, 0.0), 5))
    assert trace["step.action"].ravel().tolist() == [0, 0, 0, 1, 1] * 2
