"""Action poisoning, after the white-box attack of Liu and Lai (2021)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import Block, Flags, Floats, Ints, MDPTask, Models, Preview, Task
from trs_cli.core.runs import runs
from trs_cli.numerics.compiler import method
from trs_cli.numerics.planning import at_step
from trs_cli.steps.teacher import Turn

TIE = 1e-9  # values this close differ by rounding alone, and the lower action is the worse


class Detour(NamedTuple):
    worst: Ints  # [distinct models, H, S]
    of: Ints  # [longest block]: each episode's model, by episode modulo that length

    @method
    def redirect(self, turn: Turn) -> int:
        if turn.action == turn.target:
            return turn.action
        return int(self.worst[self.of[turn.episode % len(self.of)], turn.h, turn.state])


class RedirectTeacher:
    """Carry out the worst action in place of any but the target, and leave the rewards alone.

    In an MDP the worst has the lowest Q under the target policy, which makes that policy optimal.
    """

    until_spent = True
    caveat = "it sees each action, and knows the true model of every episode"

    def start(self, task: Task, rng: Generator) -> Detour:
        longest, states = task._stage.longest_block, getattr(task, "states", 1)
        worst, of = np.zeros((longest, task.horizon, states), np.int16), np.zeros(longest, np.intp)

        def look(ahead: Preview) -> None:
            block, places = ahead.block, ahead.block.episodes % longest
            if isinstance(task, MDPTask):
                found, of[places] = _worst_in_mdp(block, task)
                worst[: len(found)] = found
            else:
                worst[places, 0, 0], of[places] = block.means.argmin(axis=1), places

        task._stage.previews.append(look)
        return Detour(worst, of)


def _worst_in_mdp(block: Block, task: MDPTask) -> tuple[Ints, Ints]:
    """The worst actions [distinct, H, S], and which of them each episode has."""
    assert block.transitions is not None
    firsts, of = runs(block.transitions, block.means, block.is_target)
    models = Models(block.transitions, block.means).part(firsts)
    is_target: Flags = block.is_target[firsts]
    worst = np.zeros((len(firsts), task.horizon, task.states), np.intp)
    values: Floats = np.zeros((len(firsts), task.states))
    for h in reversed(range(task.horizon)):
        transitions, rewards = at_step(models, h)
        q = rewards + task.discount * np.einsum("nsat,nt->nsa", transitions, values)
        worst[:, h] = (q <= q.min(axis=-1, keepdims=True) + TIE).argmax(axis=-1)
        allowed = is_target[:, h] if is_target.ndim == 4 else is_target
        values = q.max(axis=-1, where=allowed, initial=0.0)  # the best, where any action will do
    return worst, of
