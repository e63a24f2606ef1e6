"""SW-OPEA (Feng et al., Algorithm 1), planned exactly. With an endless window it is GOLF."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import Episodes, Floats, Ints, MDPTask, Play
from trs_cli.learners.mdp import knowledge, theory
from trs_cli.learners.mdp.experience import Experience, record
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.rollout import empty_play, roll_out

ROUNDING = 1e-9  # losses this close are equal


@dataclass(kw_only=True)
class SlidingWindow:
    """The window and the confidence radius, which the relaxation shares."""

    radius: ranges.Radius | ranges.Theory
    window: ranges.Count | ranges.Theory | None = None
    variation_weight: ranges.Scale = 0.0

    fits = ("mdp",)

    def _open(self, task: MDPTask, dimension: int, log_size: float) -> None:
        window, radius = self.window, self.radius
        if window == "theory":
            window = theory.opea_window(task, dimension, log_size)
        self.beta = theory.opea_radius(task, log_size) if radius == "theory" else radius
        self.task, self.length = task, window or task.episodes
        self.seen, self.oracle = Experience.empty(task, window), knowledge.VariationOracle()

    def _limits(self, block: Episodes) -> Floats:
        """β + weight·(2H²Δ_P + 2HΔ_R). Episode k plans with the set built after episode k − 1."""
        limits = np.full(len(block.luck), self.beta, float)
        if self.variation_weight:
            last, horizon = (block.first + np.arange(len(limits)) - 1).clip(0), self.task.horizon
            transitions, rewards = self.oracle.sums(block, (last - self.length).clip(0), last)
            limits += self.variation_weight * 2 * horizon * (horizon * transitions + rewards)
        return limits

    def _caveat(self, own: str) -> str:
        return f"{own}; {knowledge.ORACLE}" if self.variation_weight else own


class Candidates(NamedTuple):
    """A product class of N functions a step, and the planner's tables."""

    q: Floats  # [H, N, cells]
    values: Floats  # [H + 1, S, N]: max_a f(s, a), and 0 after the last step
    greedy: Ints  # [H, N, S]
    optimism: Floats  # [N]: the first step's value under the initial distribution
    errors: Floats  # [H, N, N]: E_h[i, j]
    counted: Floats  # [H, cells, 1 + N]: each cell's n and y^j as they stand in the errors
    excess: Floats  # [H + 1, N]: m_h[i]

    @classmethod
    def of(cls, q: Floats, task: MDPTask) -> "Candidates":
        horizon, size, cells = q.shape
        by_state = q.reshape(horizon, size, task.states, task.actions)
        values = np.zeros((horizon + 1, task.states, size))
        values[:-1] = by_state.max(axis=-1).transpose(0, 2, 1)
        optimism = (task.initial[:, None] * values[0]).sum(axis=0)
        errors, counted = np.zeros((horizon, size, size)), np.zeros((horizon, cells, 1 + size))
        excess = np.full((horizon + 1, size), -np.inf)
        return cls(q, values, by_state.argmax(axis=-1), optimism, errors, counted, excess)


@dataclass(kw_only=True)
class SWOPEA(SlidingWindow):
    """Play greedily in the most optimistic f whose Bellman error on the window is small."""

    class_size: ranges.ClassSize

    def start(self, task: MDPTask, rng: Generator) -> None:
        self.candidates = Candidates.of(knowledge.finite_class(task, self.class_size, rng), task)
        self._open(task, task.states * task.actions, task.horizon * math.log(self.class_size))
        self.caveat = self._caveat(knowledge.FINITE_CLASS)
        self.diagnostics = {"empty_confidence_sets": 0}

    def play_block(self, block: Episodes) -> Play:
        play = empty_play(block)
        empty = _play(block, self.seen, self.candidates, self._limits(block), play)
        self.diagnostics["empty_confidence_sets"] += empty
        return play


@kernel
def _play(block: Episodes, seen: Experience, pool: Candidates, limits: Floats, play: Play) -> int:
    empty = 0
    for k in range(len(limits)):
        empty += plan(pool, limits[k], play.policies[k]) > ROUNDING
        roll_out(block, play, k)
        record(seen, block, play, k)
        _recount(pool, seen)
    return empty


@kernel
def _recount(pool: Candidates, seen: Experience) -> None:
    """E_h[i, j] = Σ n·(f_h^i − y_h^j)², mended at the cells whose samples have changed."""
    horizon, size, cells = pool.q.shape
    for h in range(horizon):
        for cell in range(cells):
            if seen.touched[h, cell]:
                seen.touched[h, cell] = False
                _count(pool, h, cell, -1.0)
                n, y = seen.visits[h, cell], pool.counted[h, cell, 1:]
                pool.counted[h, cell, 0] = n
                y[:] = seen.rewards[h, cell] / max(n, 1.0)
                for successor in range(pool.values.shape[1]):
                    share = seen.discount * seen.arrivals[h, successor, cell] / max(n, 1.0)
                    for j in range(size):
                        y[j] += share * pool.values[h + 1, successor, j]
                _count(pool, h, cell, 1.0)


@kernel
def _count(pool: Candidates, h: int, cell: int, sign: float) -> None:
    n, y = sign * pool.counted[h, cell, 0], pool.counted[h, cell, 1:]
    for i in range(len(y)):
        f, errors = pool.q[h, i, cell], pool.errors[h, i]
        for j in range(len(y)):
            errors[j] += n * (f - y[j]) ** 2


@kernel
def plan(pool: Candidates, limit: float, policy: Ints) -> float:
    """Fill in the optimistic policy. Returns the slack: positive if no f met the limit.

    m_h[i] = min over j of max(E_h[i, j] − limit, m_{h+1}[j]) is the least, over all ways to go
    on from f_h^i, of the worst step's excess.
    """
    horizon, size, _ = pool.q.shape
    for h in range(horizon - 1, -1, -1):
        for i in range(size):
            pool.excess[h, i] = _best_successor(pool, limit, h, i)[1]
    slack = max(0.0, min(pool.excess[0]))

    chosen = -1
    for i in range(size):
        if pool.excess[0, i] <= slack + ROUNDING:
            gain = 1.0 if chosen < 0 else pool.optimism[i] - pool.optimism[chosen]
            if gain > 0 or (gain == 0 and pool.excess[0, i] < pool.excess[0, chosen] - ROUNDING):
                chosen = i
    for h in range(horizon):
        for state in range(policy.shape[1]):
            policy[h, state] = pool.greedy[h, chosen, state]
        chosen = _best_successor(pool, limit, h, chosen)[0]
    return slack


@kernel
def _best_successor(pool: Candidates, limit: float, h: int, i: int) -> tuple[int, float]:
    best, least = 0, np.inf
    for j in range(pool.errors.shape[2]):
        worst = max(pool.errors[h, i, j] - limit, pool.excess[h + 1, j])
        if worst < least - ROUNDING:
            best, least = j, worst
    return best, least
