"""An MDP learner with `policy` and `update`, compiled or not, as `plan`, `act` and `learn`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.api.array_checks import shaped
from trs_cli.api.learners import Sample, Situation
from trs_cli.api.policy_checks import POLICY
from trs_cli.api.scope import Scope
from trs_cli.core.arrays import Floats, Ints
from trs_cli.jit.compiler import compiled
from trs_cli.jit.linking import call_python, callback
from trs_cli.numerics.policy import Policy, drawn


class Episode(NamedTuple):
    """What `update` takes."""

    states: Ints  # [H + 1]
    actions: Ints  # [H]
    rewards: Floats  # [H]

    @classmethod
    def blank(cls, horizon: int) -> "Episode":
        return cls(np.zeros(horizon + 1, np.intp), np.zeros(horizon, np.intp), np.zeros(horizon))


class ShortMDPState(NamedTuple):
    learner: Any
    table: Floats  # [H, S, A], a view of its policy's chances
    episode: Episode
    steps: Ints  # [1]: how many of this episode's have come, in order
    uniforms: Floats  # [H, S]
    sampling: Generator
    restart: int

    @compiled
    def plan(self, episode: int, policy: Policy) -> None:
        self.learner.policy(self.table)

    @compiled
    def act(self, at: Situation) -> int:
        """An episode draws a number for every (h, s), so that none depends on the path taken."""
        for point in range(self.uniforms.size if at.h == 0 else 0):
            self.uniforms.flat[point] = self.sampling.random()
        return drawn(self.table[at.h, at.state], self.uniforms[at.h, at.state])

    @compiled
    def learn(self, sample: Sample) -> None:
        """`update` takes whole episodes, so it misses one from which a wrapper withheld a step."""
        (states, actions, rewards), h = self.episode, sample.h
        states[h], states[h + 1] = sample.state, sample.successor
        actions[h], rewards[h] = sample.action, sample.reward
        self.steps[0] = h + 1 if h in (0, self.steps[0]) else 0
        if self.steps[0] == len(actions):
            self.learner.update(states, actions, rewards)

    @compiled
    def reset(self) -> None:
        call_python(self.restart, ())


class PythonMethods(NamedTuple):
    """Its Python functions hold the arrays already."""

    ask: int
    tell: int

    @compiled
    def policy(self, table: Floats) -> None:
        call_python(self.ask, ())

    @compiled
    def update(self, states: Ints, actions: Ints, rewards: Floats) -> None:
        call_python(self.tell, ())


def adapt_compiled(
    state: Any, restore: Callable[[], float], task: Any, policy: Policy, scope: Scope
) -> ShortMDPState:
    table = policy.chances.reshape(task.horizon, task.states, -1)
    arrays = Episode.blank(len(table)), np.zeros(1, np.intp), np.zeros(table.shape[:2])
    return ShortMDPState(state, table, *arrays, scope.sampling, callback(restore))


def adapt_python(
    learner: Any, afresh: Callable[[], Any], task: Any, policy: Policy, scope: Scope
) -> ShortMDPState:
    def ask() -> float:
        state.table[:] = shaped(POLICY, learner.policy(), state.table.shape)
        return 0.0

    def tell() -> float:
        learner.update(*(array.copy() for array in state.episode))
        return 0.0

    def restart() -> float:
        nonlocal learner
        learner = afresh()
        return 0.0

    methods = PythonMethods(callback(ask), callback(tell))
    state = adapt_compiled(methods, restart, task, policy, scope)
    return state
