"""A bandit learner with `policy` and `update` in Python, as `plan`, `act` and `learn`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from trs_cli.api.array_checks import shaped
from trs_cli.api.learners import AS_PLANNED, Sample, Situation
from trs_cli.api.policy_checks import POLICY
from trs_cli.api.scope import Scope
from trs_cli.core.arrays import Floats, read_only
from trs_cli.jit.compiler import compiled, copy_into
from trs_cli.jit.linking import call_python, callback
from trs_cli.numerics.policy import Policy


class ShortPythonState(NamedTuple):
    """One call of `policy` serves the probes and the next round, whose context is the last row."""

    queries: Floats  # [P + 1, p]
    chances: Floats  # [P + 1, A], the answers
    context: Floats  # [p], of the sample being handed over
    ask_all: int
    ask_last: int
    tell: int
    restart: int

    @compiled
    def plan(self, episode: int, policy: Policy) -> None:
        call_python(self.ask_all, (episode,))
        copy_into(policy.chances, self.chances[:-1])

    @compiled
    def act(self, situation: Situation) -> int:
        foreseen = True
        for i in range(len(situation.context)):
            foreseen &= self.queries[-1, i] == situation.context[i]
        if not foreseen:
            copy_into(self.queries[-1], situation.context)
            call_python(self.ask_last, ())
        copy_into(situation.chances, self.chances[-1])
        return AS_PLANNED

    @compiled
    def learn(self, sample: Sample) -> None:
        copy_into(self.context, sample.context)
        call_python(self.tell, (sample.action, sample.reward))

    @compiled
    def reset(self) -> None:
        call_python(self.restart, ())


def adapt(
    learner: Any, afresh: Callable[[], Any], task: Any, policy: Policy, scope: Scope
) -> ShortPythonState:
    probes, actions = task.probe_contexts, task.actions
    queries, context = np.vstack([probes, probes[:1]]), np.zeros(probes.shape[1])
    chances, asked = np.zeros((len(queries), actions)), read_only(queries)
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
        if (coming := scope.shared.context_of(episode)) is not None:
            queries[-1] = coming
        chances[:] = shaped(POLICY, learner.policy(asked), chances.shape)
        return 0.0

    def ask_last() -> float:
        chances[-1:] = shaped(POLICY, learner.policy(asked[-1:]), (1, actions))
        return 0.0

    def tell(action: int, reward: float) -> float:
        waiting.append((context.copy(), action, reward))
        return 0.0

    def restart() -> float:
        nonlocal outdated
        outdated = True
        waiting.clear()
        return 0.0

    calls = map(callback, (ask_all, ask_last, tell, restart))
    return ShortPythonState(queries, chances, context, *calls)
