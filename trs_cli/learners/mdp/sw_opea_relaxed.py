"""A sound relaxation of SW-OPEA, for classes too large to list."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import Episodes, Floats, MDPTask, Play
from trs_cli.learners.mdp import knowledge, theory
from trs_cli.learners.mdp.experience import Experience, be_greedy, record, sum_targets
from trs_cli.learners.mdp.function_classes import Linear, Tabular
from trs_cli.learners.mdp.sw_opea import SlidingWindow
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.planning import ceilings
from trs_cli.numerics.rollout import empty_play, roll_out

RELAXED = "a relaxation of SW-OPEA, optimistic in each cell and not over whole functions"


@dataclass(kw_only=True)
class RelaxedSWOPEA(SlidingWindow):
    """Each cell may use the whole limit: Q = min(top, y + sqrt(limit / n)) on the window."""

    function_class: Literal["tabular", "linear"]

    def start(self, task: MDPTask, rng: Generator) -> None:
        self.functions: Tabular | Linear
        if self.function_class == "linear":
            self.functions = Linear.of(knowledge.features(task))
            dimension = len(self.functions.factor)
        else:
            dimension = task.states * task.actions
            self.functions = Tabular.of(dimension)
        self._open(task, dimension, theory.log_cover(task, dimension, 1 / task.episodes))
        self.tops, self.caveat = ceilings(task.horizon, task.discount), self._caveat(RELAXED)

    def play_block(self, block: Episodes) -> Play:
        play, states = empty_play(block), self.task.states
        q, work = np.zeros((2, states * self.task.actions))
        limits = self._limits(block)
        _play(block, self.seen, self.functions, self.tops, limits, q, work, np.zeros(states), play)
        return play


@kernel
def _play(
    block: Episodes,
    seen: Experience,
    functions: Tabular | Linear,
    tops: Floats,
    limits: Floats,
    q: Floats,
    work: Floats,
    values: Floats,
    play: Play,
) -> None:
    for k in range(len(limits)):
        values[:] = 0.0
        for h in range(len(tops) - 1, -1, -1):
            sum_targets(seen, h, values, work)
            functions.weigh(h, seen.visits[h])
            functions.regress(work, tops[h], q)
            functions.sensitivities(work)
            for cell in range(len(q)):
                bonus = np.sqrt(limits[k] * work[cell]) if 0 < work[cell] < np.inf else work[cell]
                q[cell] = max(0.0, min(q[cell] + bonus, tops[h]))
            be_greedy(q, play.policies[k, h], values)
        roll_out(block, play, k)
        record(seen, block, play, k)
