"""Teaching at least cost, after Rakhsha et al. (2020)."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize import linprog

from trs_cli.core import ranges
from trs_cli.core.interfaces import Block, Flags, Floats, MDPTask, Poisoned
from trs_cli.core.interfaces.teachers import timeless


@dataclass
class MarginTeacher:
    """Change the rewards as little as makes the target optimal by a margin at every step.

    Where that costs more than the allowance, buy the largest margin that it does afford.
    """

    margin: ranges.Share

    fits = ("mdp",)
    memoryless = True

    def start(self, task: MDPTask, rng: Generator) -> None:
        pairs = task.states * task.actions
        ranges.check_size(task.horizon * pairs**2, "teacher=margin's linear programs")
        self.task = task
        self._problem: list[Floats | Flags] = []

    @timeless
    def poison(self, block: Block) -> Poisoned:
        assert block.transitions is not None
        parts = block.transitions, block.rewards, block.is_target, block.allowance
        # A program is solved once for each run of episodes that pose the same problem.
        differs = [(part[1:] != part[:-1]).any(axis=tuple(range(1, part.ndim))) for part in parts]
        is_new = np.concatenate([[True], np.any(differs, axis=0)])
        solutions = []
        for k in np.flatnonzero(is_new):
            problem = [part[k] for part in parts]
            if not self._problem or not all(map(np.array_equal, problem, self._problem)):
                self._problem, self._solution = problem, self._solve(*problem)
            solutions.append(self._solution)
        return Poisoned(np.array(solutions)[np.cumsum(is_new) - 1])

    def _solve(
        self, transitions: Floats, rewards: Floats, is_target: Flags, allowance: Floats
    ) -> Floats:
        limit, true = allowance.item(), rewards.ravel()
        if limit == 0:
            return rewards
        # The unknowns are the poisoned rewards x, the cost t and the margin m.
        gaps, eye = self._gaps(transitions, is_target), np.eye(len(true))
        constraints = np.vstack([_row(-gaps, 0, 1), _row(eye, -1, 0), _row(-eye, -1, 0)])
        upper = np.concatenate([np.zeros(len(gaps)), true, -true])

        def optimum(objective: list[int], *bounds: tuple[float | None, float]) -> Floats:
            weights = np.concatenate([np.zeros(len(true)), objective])
            box = [(0, 1)] * len(true) + list(bounds)
            return linprog(weights, constraints, upper, bounds=box, method="highs").x

        solution = optimum([1, 0], (0, 1), (self.margin, self.margin))  # the least t
        if solution[-2] > limit:
            solution = optimum([0, -1], (0, limit), (None, self.margin))  # the largest m
        # The solver keeps its constraints to 1e-7 only; the ledger is stricter.
        return solution[:-2].clip(true - limit, true + limit).clip(0, 1).reshape(rewards.shape)

    def _gaps(self, transitions: Floats, is_target: Flags) -> Floats:
        """Q_h(s, target) − Q_h(s, a) under the target policy, as linear functions of x."""
        states, actions = is_target.shape
        immediate = np.eye(states * actions).reshape(states, actions, -1)
        values, gaps = np.zeros((states, states * actions)), []
        for _ in range(self.task.horizon):
            q = immediate + self.task.discount * transitions @ values
            values = q[is_target]
            gaps.append((values[:, None] - q)[~is_target])
        return np.vstack(gaps)


def _row(on_rewards: Floats, on_cost: int, on_margin: int) -> Floats:
    return np.hstack([on_rewards, np.tile([on_cost, on_margin], (len(on_rewards), 1))])
