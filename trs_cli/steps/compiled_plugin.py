"""A user's state with `@compiled` methods `policy` and `update`, as a learner's steps.

It gives the results of the same learner in Python. The state is held twice: `update` changes the
one, and each plan copies it to the other, which acts. A reset copies the first state back.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import BanditTask, Floats, Policy, Task
from trs_cli.core.messages import Refusal
from trs_cli.numerics.compiler import copy_into, has_method, method, packed
from trs_cli.numerics.linking import callback
from trs_cli.steps.chances import check, complaint
from trs_cli.steps.learner import Sample, Situation, drawn
from trs_cli.steps.python_mdp import Dice, Trajectory


class CompiledBandit(NamedTuple):
    learning: Any
    acting: Any
    memory: Any  # [3, words]: the arrays of the learning state, the acting one and the first
    probes: Floats  # [P, p], with the probes adjacent, so that a loop over them is vectorised
    chances: Floats  # [P + 1, A]: at the probes, then at the round's context
    context: Floats  # [1, p]
    shown: Floats  # the same, read-only like the probes
    luck: Generator
    complain: int

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        copy_into(self.memory[1], self.memory[0])
        self.acting.policy(self.probes, self.chances[:-1])
        copy_into(policy.chances, self.chances[:-1])

    @method
    def act(self, situation: Situation) -> int:
        copy_into(self.context[0], situation.context)
        self.acting.policy(self.shown, self.chances[-1:])
        check(self.chances[-1:], self.complain, situation.episode)
        return drawn(self.chances[-1], self.luck.random())

    @method
    def learn(self, sample: Sample) -> None:
        self.learning.update(sample.context, sample.action, sample.reward)

    @method
    def reset(self) -> None:
        copy_into(self.memory[0], self.memory[2])


class CompiledMDP(NamedTuple):
    learning: Any
    memory: Any
    table: Floats  # [H, S, A]
    chances: Floats  # [H·S, A]: the same
    dice: Dice
    trajectory: Trajectory

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        self.learning.policy(self.table)
        copy_into(policy.chances, self.chances)

    @method
    def act(self, situation: Situation) -> int:
        return self.dice.action(self.chances, situation)

    @method
    def learn(self, sample: Sample) -> None:
        self.trajectory.note(sample)
        if sample.last:
            self.learning.update(*self.trajectory)

    @method
    def reset(self) -> None:
        copy_into(self.memory[0], self.memory[2])


def adapt(state: Any, task: Task) -> CompiledBandit | CompiledMDP:
    for name in ("policy", "update"):
        if not has_method(state, name):
            raise Refusal(f"the state {type(state).__name__} has no @compiled method {name}()")
    stage, (memory, learning, acting) = task._stage, _held_twice(state)
    if isinstance(task, BanditTask):
        chances = np.full((len(stage.probes) + 1, task.actions), 1 / task.actions)
        context, complain = np.zeros((1, task.context_dim)), callback(complaint(chances))
        arrays = packed(stage.probes.T).T, chances, context, packed(context)
        return CompiledBandit(learning, acting, memory, *arrays, stage.sampling, complain)
    table = np.zeros((task.horizon, task.states, task.actions))
    chances, dice = table.reshape(-1, task.actions), Dice(np.zeros(table.shape[:2]), stage.sampling)
    return CompiledMDP(learning, memory, table, chances, dice, Trajectory.blank(task.horizon))


def _held_twice(state: Any) -> tuple[Any, Any, Any]:
    """Two copies whose arrays lie side by side in a row of memory each, and a third such row."""
    arrays = {name: own for name, own in state._asdict().items() if isinstance(own, np.ndarray)}
    if nested := [name for name, own in state._asdict().items() if isinstance(own, tuple | list)]:
        raise Refusal(f"{type(state).__name__}.{nested[0]}: a state holds arrays and numbers only")
    starts = np.cumsum([0, *(-(-own.nbytes // 8) for own in arrays.values())])
    memory, copies = np.zeros((3, starts[-1]), np.int64), []
    for row in memory:
        views = {}
        for (name, own), start in zip(arrays.items(), starts, strict=False):
            views[name] = row[start:].view(own.dtype)[: own.size].reshape(own.shape)
            views[name][...] = own
        copies.append(state._replace(**views))
    return memory, copies[0], copies[1]
