"""The mean of its updates is the exact gradient of the value, found here by finite differences."""

from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from tests.helpers import build, run
from trs_cli import Sample
from trs_cli.learners.policy_gradient import PolicyGradient


class Held:
    """Keeps the learner's task and state, so that a test can set and step it."""

    def start(self, task, rng):
        self.task, self.state = task, PolicyGradient(0.1).start(task, rng)
        return self.state


def gradient(value, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(value(at + step) - value(at - step)) / 2e-6 for step in steps], at.shape)


def test_in_a_bandit():
    build("environment.features=interaction environment.context_dim=2", learner=(held := Held()))
    rng, state = np.random.default_rng(0), held.state
    context, means, theta = rng.standard_normal(2), rng.random(5), rng.standard_normal(15)
    phi, mean_step = held.task.features(context), 0
    for action, chance in enumerate(softmax(phi @ theta)):
        state.theta[:], state.baseline[:] = theta, (0.4, 7)
        state.plan(0, policy := held.task.new_policy())
        state.learn(Sample(0, 0, 0, context, action, means[action], 0, True, chance))
        mean_step += chance * (state.theta - theta)
    assert mean_step == pytest.approx(
        0.1 * gradient(lambda t: softmax(phi @ t) @ means, theta), abs=1e-8
    )
    on_probes = held.task.features(held.task.probe_contexts) @ theta
    assert policy.chances == pytest.approx(softmax(on_probes, axis=1))


def test_in_an_mdp():
    sizes = "environment.states=2 environment.actions=2 environment.horizon=3"
    words = f"environment=random_mdp environment.start=uniform environment.discount=0.8 {sizes}"
    world = build(words, learner=(held := Held())).dynamics.world
    moves, rewards, state = world.transitions[0], world.rewards[0], held.state
    logits, baselines = np.random.default_rng(0).standard_normal((2, 6, 2))

    def value(logits):
        values = np.zeros(2)
        for chances in softmax(logits.reshape(3, 2, 2), axis=-1)[::-1]:
            values = (chances * (rewards + 0.8 * moves @ values)).sum(axis=1)
        return world.initial @ values

    mean_step = 0
    for path in product(product(range(2), range(2)), repeat=3):
        state.logits[:], state.baselines[:], state.stale[:] = logits, abs(baselines), True
        state.plan(0, state.planned)
        chance = world.initial[path[0][0]]
        for h, (s, a) in enumerate(path):
            chance *= softmax(logits[2 * h + s])[a] * (moves[s, a, path[h + 1][0]] if h < 2 else 1)
            state.learn(Sample(0, h, s, np.zeros(0), a, rewards[s, a], 0, h == 2, 1.0))
        mean_step += chance * (state.logits - logits)
    assert mean_step == pytest.approx(0.1 * gradient(value, logits), abs=1e-8)


@pytest.mark.parametrize("world", ["linear_bandit", "random_mdp"])
def test_a_larger_step_has_less_regret_and_less_stability(world):
    words = f"environment={world} environment.segments=1 episodes=5000 teacher=none"
    words += " learner=policy_gradient"
    small, large = (run(f"{words} learner.step_size={step}") for step in (0.003, 0.1))
    assert large["regret"].sum() < small["regret"].sum() / 1.5
    assert large["policy_change"].sum() > 2 * small["policy_change"].sum()
