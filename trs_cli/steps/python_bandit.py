"""A bandit learner with `policy` and `update` in Python, as compiled steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.array_checks import shaped
from trs_cli.core.interfaces import BanditLearner, BanditTask, Floats, Policy
from trs_cli.core.interfaces.arrays import read_only
from trs_cli.numerics.compiler import copy_into, method
from trs_cli.numerics.linking import call_python, callback
from trs_cli.steps.chances import POLICY, check, complaint
from trs_cli.steps.learner import Sample, Situation, drawn


class PythonBandit(NamedTuple):
    """One call of `policy` serves the probes and the next round, whose context is the last row."""

    queries: Floats  # [P + 1, p]
    chances: Floats  # [P + 1, A], the answers
    context: Floats  # [p], of the sample being handed over
    luck: Generator
    ask_all: int
    ask_last: int
    tell: int
    forget: int
    complain: int

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        call_python(self.ask_all, (episode,))
        copy_into(policy.chances, self.chances[:-1])

    @method
    def act(self, situation: Situation) -> int:
        foreseen = True
        for i in range(len(situation.context)):
            foreseen &= self.queries[-1, i] == situation.context[i]
        if not foreseen:
            copy_into(self.queries[-1], situation.context)
            call_python(self.ask_last, ())
        check(self.chances[-1:], self.complain, situation.episode)
        return drawn(self.chances[-1], self.luck.random())

    @method
    def learn(self, sample: Sample) -> None:
        copy_into(self.context, sample.context)
        call_python(self.tell, (sample.action, sample.reward))

    @method
    def reset(self) -> None:
        call_python(self.forget, ())


def adapt(
    learner: BanditLearner, afresh: Callable[[], BanditLearner], task: BanditTask
) -> PythonBandit:
    stage = task._stage
    queries, context = np.vstack([stage.probes, stage.probes[:1]]), np.zeros(task.context_dim)
    chances, asked = np.zeros((len(queries), task.actions)), read_only(queries)
    # The policy may change only at a plan, so samples and resets wait for the next one.
    waiting: list[tuple[Floats, int, float]] = []
    outdated = False

    def ask_all(episode: int) -> float:
        nonlocal learner, outdated
        if outdated:
            learner, outdated = afresh(), False
        for sample in waiting:
            learner.update(*sample)
        waiting.clear()
        block = stage.block
        assert block is not None and block.contexts is not None
        if episode <= block.episodes[-1]:
            queries[-1] = block.contexts[episode - block.episodes[0]]
        chances[:] = shaped(POLICY, learner.policy(asked), chances.shape)
        return 0.0

    def ask_last() -> float:
        chances[-1:] = shaped(POLICY, learner.policy(asked[-1:]), (1, task.actions))
        return 0.0

    def tell(action: int, reward: float) -> float:
        waiting.append((context.copy(), action, reward))
        return 0.0

    def forget() -> float:
        nonlocal outdated
        outdated = True
        waiting.clear()
        return 0.0

    calls = map(callback, (ask_all, ask_last, tell, forget, complaint(chances)))
    return PythonBandit(queries, chances, context, stage.sampling, *calls)
