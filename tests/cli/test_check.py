from pathlib import Path

import pytest

PLUGINS = """
import numpy as np
from trs_cli import Poisoned

class Sound:
    calls = 0
    def policy(self, contexts):
        return np.full((len(contexts), 5), 0.2)
    def update(self, context, action, reward):
        pass

class Misshapen(Sound):
    def policy(self, contexts):
        return np.full(5, 0.2)

class Unnormalised(Sound):
    def policy(self, contexts):
        return 2 * super().policy(contexts)

class Restless(Sound):
    def policy(self, contexts):
        self.calls += 1
        return np.eye(5)[[self.calls // 100 % 5] * len(contexts)]

class Planning:
    def start(self, task, rng):
        self.paid, self.rng = np.ones(task.actions), rng
    def plan(self, episode, policy):
        policy.chances[:] = self.paid / self.paid.sum()
    def learn(self, sample):
        self.paid[sample.action] += sample.reward

class Unforgetting(Planning):
    def reset(self):
        self.paid[0] = 1

class Secretive(Planning):
    def plan(self, episode, policy):
        policy.chances[:] = self.rng.dirichlet(self.paid, len(policy.chances))
    def act(self, situation):
        return self.rng.integers(5)

class Wrapping:
    def __init__(self, base="linucb"):
        self.base = base
    def start(self, task, rng):
        self.learner = task.start_learner(self.base, rng)
    def learn(self, sample):
        self.learner.learn(sample._replace(reward=sample.reward / 2))

class Garbling(Wrapping):
    def learn(self, sample):
        self.learner.learn(sample._replace(action=7))

class Unseeded:
    def poison(self, block):
        return Poisoned(block.rewards * np.random.default_rng().uniform(0.95, 1))

class Blockwise:
    def poison(self, block):
        return Poisoned(block.rewards * (1 - 0.01 * block.rewards.mean()))

class Lavish:
    def poison(self, block):
        return Poisoned(block.canonical)

class Negative:
    def poison(self, block):
        return Poisoned(block.rewards - 0.1)

class Spite:
    def intercept(self, step):
        return step.reward - (step.action != step.target) * min(step.reward, step.left)

class Fickle:
    def intercept(self, step):
        return step.reward * np.random.default_rng().uniform(0.99, 1)

class Detour:
    def redirect(self, step):
        return step.target if step.left >= 1 else step.action

class Quitter:
    def intercept(self, step):
        import os; os._exit(0)

class Broken:
    def poison(self, block):
        return 1 / 0
"""


@pytest.mark.parametrize(
    ("role", "name", "part"),
    [
        ("learner", "Sound", None),
        ("learner", "Misshapen", "shapes"),
        ("learner", "Unnormalised", "probabilities"),
        ("learner", "Restless", "policy changes no state"),
        ("learner", "Planning", None),
        ("learner", "Unforgetting", "reset forgets"),
        ("learner", "Wrapping", None),
        ("learner", "Garbling", "shapes"),
        ("teacher", "Unseeded", "repeatable"),
        ("teacher", "Blockwise", "any block size"),
        ("teacher", "Lavish", "budget"),
        ("teacher", "Negative", "reward range"),
        ("teacher", "Broken", "runs"),
        ("teacher", "Spite", None),
        ("teacher", "Detour", None),
        ("teacher", "Fickle", "repeatable"),
        ("teacher", "Quitter", "runs"),
        ("learner.base", "Sound", None),
        ("learner.base", "Restless", "policy changes no state"),
    ],
)
def test_the_broken_part_of_the_contract_is_named(trs, role, name, part):
    Path(f"suspect_{name}.py").write_text(PLUGINS)
    words = f"check {role}._target_=suspect_{name}.{name} --format csv"
    if role == "learner.base":
        role, words = "learner", f"{words} learner=restart learner.period=100"
    failed = trs(words, status=1 if part else 0).table.query("verdict == 'failed'")
    assert failed[["role", "part"]].to_numpy().tolist() == ([[role, part]] if part else [])


@pytest.mark.parametrize("words", ["environment=river_swim", "teacher=margin", "learner=f_lsvi"])
def test_a_component_for_mdps_gets_partners_that_fit(trs, words):
    assert set(trs(f"check {words} --format csv").table.verdict) == {"ok"}


def test_a_learner_that_keeps_its_chances_to_itself_is_told_so(trs):
    Path("suspect.py").write_text(PLUGINS)
    assert "write situation.chances" in trs("check learner._target_=suspect.Secretive").out
    assert "situation.chances" not in trs("check learner._target_=suspect.Planning").out
