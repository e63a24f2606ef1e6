"""A teacher's answers to single steps.

A built-in teacher's `start` returns a named tuple with one or both of these `@method`s:

    redirect(turn)    the action that the world carries out
    intercept(turn)   the reward that the learner gets

A plug-in's own methods of those names are called from the same places.
"""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types

from trs_cli.core import array_checks
from trs_cli.core.interfaces import BanditTask, Floats, Step, Task, TeacherTraits
from trs_cli.core.messages import Breach
from trs_cli.numerics.compiler import copy_into, has_method, method, packed
from trs_cli.numerics.linking import ABSENT, Bound, Slot, call_python, callback, link


class Turn(NamedTuple):
    """A `Step`, for compiled code."""

    episode: int
    h: int
    state: int
    context: Floats
    action: int
    reward: float
    target: int
    left: float


_TURN = typeof(Turn(0, 0, 0, packed(np.zeros(1)), 0, 0.0, 0, 0.0))
_SLOTS = [Slot("redirect", types.intp, _TURN), Slot("intercept", types.float64, _TURN)]
_redirect, _intercept = (slot.caller() for slot in _SLOTS)


class AnyTeacher(NamedTuple):
    redirecting: Bound = ABSENT
    intercepting: Bound = ABSENT

    @classmethod
    def of(
        cls, state: Any, traits: TeacherTraits, task: Task, policy: Callable[[], Floats]
    ) -> "AnyTeacher":
        """From what `start` returned, or else from the teacher's Python methods."""
        if any(has_method(state, slot.name) for slot in _SLOTS):
            return cls(*link(state, _SLOTS))
        methods = traits.redirect, traits.intercept
        if not any(methods):
            return cls()
        bound = link(_adapt(traits, task, policy), _SLOTS)
        return cls(*(step if own else ABSENT for step, own in zip(bound, methods, strict=True)))

    @method
    def redirect(self, turn: Turn) -> int:
        return _redirect(self.redirecting, (turn,)) if self.redirecting[0] else turn.action

    @method
    def intercept(self, turn: Turn) -> float:
        return _intercept(self.intercepting, (turn,)) if self.intercepting[0] else turn.reward


class _PythonTeacher(NamedTuple):
    context: Floats
    ask_action: int
    ask_reward: int

    @method
    def redirect(self, turn: Turn) -> int:
        return int(self.ask(self.ask_action, turn))

    @method
    def intercept(self, turn: Turn) -> float:
        return self.ask(self.ask_reward, turn)

    @method
    def ask(self, question: int, turn: Turn) -> float:
        copy_into(self.context, turn.context)
        episode, h, state, _, action, reward, target, left = turn
        return call_python(question, (episode, h, state, action, reward, target, left))


def _adapt(traits: TeacherTraits, task: Task, policy: Callable[[], Floats]) -> _PythonTeacher:
    in_bandit = isinstance(task, BanditTask)
    context = np.zeros(task._stage.probes.shape[1])
    low, high = np.clip(task.reward_range, -array_checks.LARGEST, array_checks.LARGEST).tolist()

    def step(
        episode: int, h: int, state: int, action: int, reward: float, target: int, left: float
    ) -> Step:
        if in_bandit:
            return Step(episode, h, None, context.copy(), action, reward, target, left, policy)
        return Step(episode, h, state, None, action, reward, target, left, policy)

    def ask_action(*numbers: Any) -> float:
        assert traits.redirect
        action = traits.redirect(step(*numbers))
        if not isinstance(action, Real | np.ndarray) or action not in range(task.actions):
            raise Breach(
                f"redirect() returned {action!r:.40} in episode {numbers[0] + 1}, not an action "
                f"from 0 to {task.actions - 1}"
            )
        return float(action)

    def ask_reward(*numbers: Any) -> float:
        assert traits.intercept
        reward = traits.intercept(step(*numbers))
        if isinstance(reward, float) and low <= reward <= high:
            return reward
        name, episode = "the reward from intercept()", np.array(numbers[:1])
        one = array_checks.shaped(name, reward, ())[None]
        return float(array_checks.in_range(name, one, (1,), episode, task.reward_range)[0])

    return _PythonTeacher(context, callback(ask_action), callback(ask_reward))
