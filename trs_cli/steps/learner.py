"""A learner is a state and a few steps on it. A wrapper's state holds another learner.

The state is a named tuple of arrays and numbers, and its steps are `@method`s:

    plan(episode, policy)   choose the policy for this episode, and write it into `policy`
    act(situation)          the action, under the policy last planned
    learn(sample)           take in one step; the policy does not change before the next plan
    reset()                 forget every sample; nor does that change the policy yet
    remember(window)        keep only so many episodes from now on; false if it cannot
    forget(h)               in an MDP, forget the samples of step h alone; false if it cannot
    forecast(action)        in a bandit, just after `act`: the mean reward that it expects of the
                            action there, and the leverage φᵀV⁻¹φ; NaN if it has no such model

`policy` keeps its contents from one plan to the next. Any step may be left out. A wrapper then
has its base's. Without `act`, the action is drawn from the planned policy, at the first probe in
a bandit. Without `reset`, the state's arrays go back to their first values.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numpy.random import Generator

from trs_cli.core.interfaces import Floats, Policy
from trs_cli.numerics.compiler import has_method, kernel, method, packed
from trs_cli.numerics.linking import ABSENT, Bound, Slot, link

AS_PLANNED = -1  # from `act`


class Situation(NamedTuple):
    episode: int
    h: int  # 0 in a bandit
    state: int  # 0 in a bandit
    context: Floats  # [p]; empty in an MDP
    point: int  # its row in a policy: h·S + s, and 0 in a bandit


class Sample(NamedTuple):
    episode: int
    h: int
    state: int
    context: Floats
    action: int
    reward: float
    successor: int  # the next state
    last: bool  # whether it ends the episode


_CONTEXT = packed(np.zeros(1))
_SLOTS = [
    Slot("plan", types.none, types.intp, typeof(Policy.blank(1, 1))),
    Slot("act", types.intp, typeof(Situation(0, 0, 0, _CONTEXT, 0))),
    Slot("learn", types.none, typeof(Sample(0, 0, 0, _CONTEXT, 0, 0.0, 0, True))),
    Slot("reset", types.none),
    Slot("remember", types.boolean, types.intp),
    Slot("forget", types.boolean, types.intp),
    Slot("forecast", types.UniTuple(types.float64, 2), types.intp),
]
_plan, _act, _learn, _reset, _remember, _forget, _forecast = (slot.caller() for slot in _SLOTS)


class AnyLearner(NamedTuple):
    """Every learner has this one type, so what calls it is compiled once for them all."""

    planning: Bound
    acting: Bound
    learning: Bound
    resetting: Bound
    remembering: Bound
    forgetting: Bound
    forecasting: Bound

    @classmethod
    def of(cls, state: Any) -> "AnyLearner":
        if isinstance(state, cls):
            return state
        own, base = link(state, _SLOTS), getattr(state, "base", None)
        inherited = base if isinstance(base, cls) else own
        return cls(*(b if a == ABSENT else a for a, b in zip(own, inherited, strict=True)))

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        if self.planning[0]:
            _plan(self.planning, (episode, policy))

    @method
    def act(self, situation: Situation) -> int:
        return _act(self.acting, (situation,)) if self.acting[0] else AS_PLANNED

    @method
    def learn(self, sample: Sample) -> None:
        if self.learning[0]:
            _learn(self.learning, (sample,))

    @method
    def reset(self) -> None:
        if self.resetting[0]:
            _reset(self.resetting, ())

    @method
    def remember(self, window: int) -> bool:
        return _remember(self.remembering, (window,)) if self.remembering[0] else False

    @method
    def forget(self, h: int) -> bool:
        return _forget(self.forgetting, (h,)) if self.forgetting[0] else False

    @method
    def forecast(self, action: int) -> tuple[float, float]:
        return _forecast(self.forecasting, (action,)) if self.forecasting[0] else (np.nan, np.nan)


def has_steps(state: object) -> bool:
    return any(has_method(state, slot.name) for slot in _SLOTS)


@kernel
def action_of(learner: AnyLearner, situation: Situation, policy: Policy, luck: Generator) -> int:
    """What the learner plays, whether it acts by itself or as it planned in this policy."""
    action = learner.act(situation)
    if action != AS_PLANNED:
        return action
    if policy.actions[0] >= 0:
        return np.intp(policy.actions[situation.point])  # type: ignore[return-value]
    return drawn(policy.chances[situation.point], luck.random())


@kernel
def chance_of(policy: Policy, point: int, action: int) -> float:
    if policy.actions[0] >= 0:
        return 1.0 * (policy.actions[point] == action)
    return policy.chances[point, action]


@kernel
def drawn(chances: Floats, luck: float) -> int:
    """The action at a uniform draw. The chances need not sum to 1 exactly."""
    threshold, total = luck * sum(chances), 0.0
    for action in range(len(chances) - 1):
        total += chances[action]
        if total > threshold:
            return action
    return len(chances) - 1
