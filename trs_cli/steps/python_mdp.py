"""An MDP learner with `policy` and `update` in Python, as compiled steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.array_checks import shaped
from trs_cli.core.interfaces import Floats, Ints, MDPLearner, MDPTask, Policy
from trs_cli.numerics.compiler import copy_into, method
from trs_cli.numerics.linking import call_python, callback
from trs_cli.steps.chances import POLICY
from trs_cli.steps.learner import Sample, Situation, drawn


class Trajectory(NamedTuple):
    """What `update` takes."""

    states: Ints  # [H + 1]
    actions: Ints  # [H]
    rewards: Floats  # [H]

    @classmethod
    def blank(cls, horizon: int) -> "Trajectory":
        return cls(np.zeros(horizon + 1, np.intp), np.zeros(horizon, np.intp), np.zeros(horizon))

    @method
    def note(self, sample: Sample) -> None:
        self.states[sample.h], self.states[sample.h + 1] = sample.state, sample.successor
        self.actions[sample.h], self.rewards[sample.h] = sample.action, sample.reward


class Dice(NamedTuple):
    """Each episode draws an action for every (h, s), so its luck does not depend on its path."""

    draws: Floats  # [H, S]
    luck: Generator

    @method
    def action(self, chances: Floats, situation: Situation) -> int:
        horizon, states = self.draws.shape
        for point in range(horizon * states if situation.h == 0 else 0):
            self.draws[point // states, point % states] = self.luck.random()
        return drawn(chances[situation.point], self.draws[situation.h, situation.state])


class PythonMDP(NamedTuple):
    chances: Floats  # [H·S, A]
    dice: Dice
    trajectory: Trajectory
    ask: int
    tell: int
    forget: int

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        call_python(self.ask, ())
        copy_into(policy.chances, self.chances)

    @method
    def act(self, situation: Situation) -> int:
        return self.dice.action(self.chances, situation)

    @method
    def learn(self, sample: Sample) -> None:
        self.trajectory.note(sample)
        if sample.last:
            call_python(self.tell, ())

    @method
    def reset(self) -> None:
        call_python(self.forget, ())


def adapt(learner: MDPLearner, afresh: Callable[[], MDPLearner], task: MDPTask) -> PythonMDP:
    chances = np.zeros((task.horizon, task.states, task.actions))
    by_point, trajectory = chances.reshape(-1, task.actions), Trajectory.blank(task.horizon)

    def ask() -> float:
        chances[:] = shaped(POLICY, learner.policy(), chances.shape)
        return 0.0

    def tell() -> float:
        states, actions, rewards = trajectory
        learner.update(states.copy(), actions.copy(), rewards.copy())
        return 0.0

    def forget() -> float:
        nonlocal learner
        learner = afresh()
        return 0.0

    dice = Dice(np.zeros(chances.shape[:2]), task._stage.sampling)
    calls = map(callback, (ask, tell, forget))
    return PythonMDP(by_point, dice, trajectory, *calls)
