"""A learner with `policy` and `update` in Python, as one with `plan`, `act` and `learn`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trs_cli.adapters.policy_checks import POLICY
from trs_cli.api import Floats, Policy, Sample, Situation
from trs_cli.api.array_checks import shaped
from trs_cli.api.scope import Scope
from trs_cli.core.arrays import read_only
from trs_cli.policy import drawn


class ShortBandit:
    """The policy may change only in `plan`, so samples and resets wait until then.

    One call of `policy` serves the probes and the next round, whose context is the last query.
    """

    def __init__(
        self, learner: Any, fresh_copy: Callable[[], Any], task: Any, scope: Scope
    ) -> None:
        self.learner, self.fresh_copy = learner, fresh_copy
        self.context_of = scope.shared.context_of
        self.queries = np.vstack([task.probe_contexts, task.probe_contexts[:1]])
        self.shown = read_only(self.queries)
        self.answers = np.zeros((len(self.queries), task.actions))
        self.waiting, self.is_reset = list[Sample](), False

    def plan(self, episode: int, policy: Policy) -> None:
        if self.is_reset:
            self.learner, self.is_reset = self.fresh_copy(), False
        for sample in self.waiting:
            self.learner.update(sample.context, sample.action, sample.reward)
        self.waiting.clear()
        if (coming := self.context_of(episode)) is not None:
            self.queries[-1] = coming
        self.answers[:] = shaped(POLICY, self.learner.policy(self.shown), self.answers.shape)
        policy.chances[:] = self.answers[:-1]

    def act(self, situation: Situation) -> None:
        if situation.context.tobytes() != self.queries[-1].tobytes():
            self.queries[-1], last = situation.context, self.answers[-1:]
            last[:] = shaped(POLICY, self.learner.policy(self.shown[-1:]), last.shape)
        situation.chances[:] = self.answers[-1]

    def learn(self, sample: Sample) -> None:
        self.waiting.append(sample)

    def reset(self) -> None:
        self.waiting, self.is_reset = [], True


class ShortMDP:
    def __init__(
        self, learner: Any, fresh_copy: Callable[[], Any], task: Any, scope: Scope
    ) -> None:
        self.learner, self.fresh_copy, self.sampling = learner, fresh_copy, scope.sampling
        self.shape = task.horizon, task.states, task.actions
        self.uniforms, self.steps = np.zeros(self.shape[:2]), list[Sample]()

    def plan(self, episode: int, policy: Policy) -> None:
        self.table: Floats = policy.chances.reshape(self.shape)
        self.table[:] = shaped(POLICY, self.learner.policy(), self.shape)

    def act(self, at: Situation) -> int:
        """An episode draws a number for every (h, s), so that none depends on the path taken."""
        if at.h == 0:
            self.sampling.random(out=self.uniforms)
        return drawn(self.table[at.h, at.state], self.uniforms[at.h, at.state])

    def learn(self, sample: Sample) -> None:
        """`update` takes whole episodes, so it misses one from which a wrapper withheld a step."""
        if sample.h != len(self.steps):
            self.steps = []
        if sample.h == len(self.steps):
            self.steps.append(sample)
        if len(self.steps) == self.shape[0]:
            states = np.array([*(step.state for step in self.steps), sample.successor])
            actions = np.array([step.action for step in self.steps])
            self.learner.update(states, actions, np.array([step.reward for step in self.steps]))

    def reset(self) -> None:
        self.learner = self.fresh_copy()
