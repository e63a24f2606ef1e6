"""A sound relaxation of SW-OPEA, for classes too large to list."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.api import Floats, MDPTask, Policy, Sample, compiled
from trs_cli.core import ranges
from trs_cli.learners.mdp import knowledge
from trs_cli.learners.mdp.arrivals import most_entries
from trs_cli.learners.mdp.experience import Experience, be_greedy
from trs_cli.learners.mdp.function_classes import Linear
from trs_cli.learners.mdp.sliding_window import SlidingWindow
from trs_cli.learners.mdp.tabular import Tabular
from trs_cli.numerics.planning import ceilings

RELAXED = "a relaxation of SW-OPEA, optimistic in each cell and not over whole functions"


class RelaxedSWOPEAState(NamedTuple):
    seen: Experience
    functions: Tabular | Linear
    tops: Floats  # [H]
    limits: Floats  # by episode
    q: Floats  # [cells]
    work: Floats  # [cells]
    values: Floats  # [S]

    @compiled
    def plan(self, episode: int, policy: Policy) -> None:
        seen, functions, q, work = self.seen, self.functions, self.q, self.work
        limit, states = self.limits[episode % len(self.limits)], len(self.values)
        self.values[:] = 0.0
        for h in range(len(self.tops) - 1, -1, -1):
            seen.sum_targets(h, self.values, work)
            functions.weigh(h, seen.visits[h])
            functions.regress(work, self.tops[h], q)
            functions.sensitivities(work)
            for cell in range(len(q)):
                bonus = np.sqrt(limit * work[cell]) if 0 < work[cell] < np.inf else work[cell]
                q[cell] = max(0.0, min(q[cell] + bonus, self.tops[h]))
            be_greedy(q, policy.actions[h * states : (h + 1) * states], self.values)

    @compiled
    def learn(self, sample: Sample) -> None:
        self.seen.record(sample)

    @compiled
    def reset(self) -> None:
        self.seen.forget()


@dataclass(kw_only=True)
class RelaxedSWOPEA(SlidingWindow):
    """Each cell may use the whole limit: Q = min(top, y + sqrt(limit / n)) on the window."""

    function_class: Literal["tabular", "linear"]

    def check_mdp_sizes(self, sizes: ranges.Sizes) -> None:
        most_entries(sizes)
        if self.function_class == "linear":
            knowledge.check_features_size(sizes.cells, sizes.dimension)

    def start(self, task: MDPTask, rng: Generator) -> RelaxedSWOPEAState:
        cells, linear = task.states * task.actions, self.function_class == "linear"
        functions = Linear.of(knowledge.features(task)) if linear else Tabular.of(cells)
        dimension = len(functions.factor) if isinstance(functions, Linear) else cells
        one_hot = [knowledge.ONE_HOT] * (linear and task.features is None)
        seen, limits = self._open(task, dimension, RELAXED, *one_hot)
        return RelaxedSWOPEAState(
            seen,
            functions,
            ceilings(task.horizon, task.discount),
            limits,
            q=np.zeros(cells),
            work=np.zeros(cells),
            values=np.zeros(task.states),
        )
