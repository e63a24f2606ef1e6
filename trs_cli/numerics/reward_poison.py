"""The least change of rewards that makes a target best by a margin."""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from trs_cli.core.interfaces import Floats, Ints
from trs_cli.numerics.gaps import Lesson
from trs_cli.numerics.programs import MOST_DENSE, TOLERANCE, Program, check_entries, members

FEW_GAPS = 200  # so many join the program at once

Pair = tuple[float, float]


def poison_rewards(lesson: Lesson, margin: float, allowance: float) -> Lesson:
    """The unknowns are the changes d, the cost t ≥ |d| and the margin m."""
    margin = min(margin, 1 - 1e-7)  # at 1 a single point may be feasible, and rounding miss it
    true = lesson.rewards.ravel()
    long = len(lesson.rewards) > 1 and len(true) + 2 > MOST_DENSE
    program = _Values(lesson) if long else _Cuts(lesson)
    *_, afforded = z = program.optimum((0, -1), (allowance, allowance), (-lesson.horizon, margin))
    if afforded >= margin - 10 * TOLERANCE:
        z = program.optimum((1, 0), (0, allowance), (afforded, afforded))
    # Rounding evens out the solver's noise, which would otherwise break a learner's ties.
    change = z[:-2].round(9).clip(-allowance, allowance)
    return lesson.paying((true + change).clip(0, 1))


class _Cuts:
    """Few of the H·S·A gaps ever bind, so each joins the program once a solution breaks it.

    Where any action will do, the target goes on with the one that is best in the true MDP, and a
    rival with whichever is best in the poisoned one. So the program is convex and the margin sure.
    """

    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self.true, self.own = lesson, lesson.rewards.ravel(), lesson.plan()
        self.rows = _cost_rows(len(self.true))
        self.floors = np.zeros(2 * len(self.true))
        gaps = lesson.gaps(self.own, self.own)
        cells = np.argwhere(gaps < np.inf) if gaps.size <= FEW_GAPS else self._worst(gaps, np.inf)
        self._add(lesson.slopes(self.own, self.own, cells))

    def optimum(self, prices: Pair, cost: Pair, margin: Pair) -> Floats:
        """(d, t, m), given the prices of t and m and the bounds on each."""
        lower = np.concatenate([-self.true, (cost[0], margin[0])])
        upper = np.concatenate([1 - self.true, (cost[1], margin[1])])
        priced = np.concatenate([np.zeros(len(self.true)), prices])
        while True:
            z = Program(self.rows, self.floors, lower, upper).cheapest(priced)
            shown = self.lesson.paying(self.true + z[:-2])
            rival = shown.plan()
            gaps = shown.gaps(shown.plan(self.own.actions), rival)
            if gaps.min() >= z[-1] - TOLERANCE:
                return z
            error = min((self.rows @ z - self.floors).min(), 0.0)  # the solver's own
            if not len(cells := self._worst(gaps, z[-1] + error - TOLERANCE)):
                return z
            self._add(shown.slopes(self.own, rival, cells))

    def _worst(self, gaps: Floats, below: float) -> Ints:
        """For each reward, the step at which its gap is least."""
        if len(self.lesson.rewards) > 1:
            return np.argwhere(gaps < below)
        short = gaps.min(axis=0) < below
        return np.column_stack([gaps.argmin(axis=0)[short], np.argwhere(short)])

    def _add(self, slopes: Floats) -> None:
        """slopes·(r + d) ≥ m."""
        rows = np.zeros((len(slopes), len(self.true) + 2))
        rows[:, :-2], rows[:, -1] = slopes, -1
        stack = sparse.vstack if sparse.issparse(self.rows) else np.concatenate
        self.rows = stack([self.rows, rows])
        self.floors = np.concatenate([self.floors, -slopes @ self.true])


class _Values:
    """The same program for rewards that depend on the step, where a cut would hold most of them.

    It is sparse with two more unknowns at each (h, s): a floor under the target's value, and a
    ceiling over that of every plan that the target allows.
    """

    def __init__(self, lesson: Lesson) -> None:
        steps, states, actions = lesson.rewards.shape
        self.true, self.helpers, self.top = lesson.rewards.ravel(), 2 * steps * states, steps + 1
        entries = np.count_nonzero(lesson.transitions) * steps // len(lesson.transitions)
        check_entries(int(entries) + 8 * len(self.true))
        moves = [sparse.csr_matrix(step.reshape(-1, states)) for step in lesson.transitions]
        moves = sparse.block_diag(moves * (steps // len(moves)))
        ahead = (lesson.discount * moves @ sparse.eye(steps * states, k=states)).tocsr()
        here = members(np.arange(len(self.true)) // actions, steps * states)
        eye = sparse.identity(len(self.true), format="csr")
        ends = sparse.csr_matrix(np.tile([0.0, -1.0], (len(self.true), 1)))

        own = np.flatnonzero(lesson.plan().actions[..., None] == np.arange(actions))
        allowed, rival = np.flatnonzero(lesson.is_target), np.flatnonzero(~lesson.is_target)
        blocks = [
            [(ahead - here)[own], None, eye[own], None],  # floor ≤ r + d + γP·floor
            [None, (here - ahead)[allowed], -eye[allowed], None],  # ceiling ≥ r + d + γP·ceiling
            [here[rival], -ahead[rival], -eye[rival], ends[rival]],
        ]
        costs = sparse.csr_matrix(_cost_rows(len(self.true)))
        costs = sparse.hstack([sparse.csr_matrix((costs.shape[0], self.helpers)), costs])
        self.rows = sparse.vstack([sparse.bmat(blocks), costs])
        floors = -self.true[own], self.true[allowed], self.true[rival], np.zeros(costs.shape[0])
        self.floors = np.concatenate(floors)

    def optimum(self, prices: Pair, cost: Pair, margin: Pair) -> Floats:
        lower = np.r_[np.full(self.helpers, -1), -self.true, cost[0], margin[0]]
        upper = np.r_[np.full(self.helpers, self.top), 1 - self.true, cost[1], margin[1]]
        program = Program(self.rows, self.floors, lower, upper, self.helpers)
        return program.cheapest(np.r_[np.zeros(len(lower) - 2), prices])[self.helpers :]


@cache
def _cost_rows(count: int) -> Any:
    """t ± d ≥ 0."""
    eye, ends = sparse.identity(count), sparse.csr_matrix(np.tile([1.0, 0.0], (count, 1)))
    rows = sparse.bmat([[eye, ends], [-eye, ends]])
    return rows.toarray() if count + 2 <= MOST_DENSE else rows
