"""What an MDP learner has seen, as the sums that every least-squares fit on S × A needs."""

from typing import NamedTuple

import numpy as np

from trs_cli.core import ranges
from trs_cli.core.interfaces import Episodes, Flags, Floats, Ints, MDPTask, Play
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.rollout import outcome


class Experience(NamedTuple):
    """A cell is a pair (s, a), numbered s·A + a."""

    visits: Floats  # [H, cells]
    rewards: Floats  # [H, cells], summed
    arrivals: Floats  # [H, S, cells], by next state
    touched: Flags  # [H, cells], set when a cell's samples change
    recent: Ints  # [kept, H, 3]: cell, reward and next state, for a window to take back
    actions: int
    discount: float

    @classmethod
    def empty(cls, task: MDPTask, window: int | None = None) -> "Experience":
        """Eq. 1's window of length w holds w + 1 episodes."""
        kept = window + 1 if window is not None and window + 1 < task.episodes else 0
        shape = task.horizon, task.states * task.actions
        ranges.check_size(task.states * shape[0] * shape[1], "The counts of transitions")
        ranges.check_size(kept * task.horizon * 3, f"The samples of learner.window={window}")
        arrivals = np.zeros((task.horizon, task.states, shape[1]))
        recent = np.zeros((kept, task.horizon, 3), np.intp)
        visits, rewards = np.zeros((2, *shape))
        touched = np.zeros(shape, bool)
        return cls(visits, rewards, arrivals, touched, recent, task.actions, float(task.discount))


@kernel
def record(seen: Experience, block: Episodes, play: Play, k: int) -> None:
    """Add episode k of the block, and evict the one that leaves the window."""
    kept, episode = len(seen.recent), block.first + k
    for h in range(len(seen.visits)):
        state, action, reward, successor = outcome(block, play, k, h)
        cell = state * seen.actions + action
        _add(seen, h, cell, reward, successor, 1.0)
        if kept:
            slot = seen.recent[episode % kept, h]
            if episode >= kept:
                _add(seen, h, slot[0], float(slot[1]), slot[2], -1.0)
            slot[0], slot[1], slot[2] = cell, int(reward), successor


@kernel
def _add(seen: Experience, h: int, cell: int, reward: float, successor: int, count: float) -> None:
    seen.touched[h, cell] = True
    seen.visits[h, cell] += count
    seen.rewards[h, cell] += count * reward
    seen.arrivals[h, successor, cell] += count


@kernel
def forget(seen: Experience) -> None:
    seen.visits[:] = 0.0
    seen.rewards[:] = 0.0
    seen.arrivals[:] = 0.0


@kernel
def sum_targets(seen: Experience, h: int, values: Floats, sums: Floats) -> None:
    """Σ (r + γV(s′)) over each cell's visits at step h."""
    for cell in range(len(sums)):
        sums[cell] = seen.rewards[h, cell]
    for successor in range(len(values)):
        value = seen.discount * values[successor]
        for cell in range(len(sums)):
            sums[cell] += value * seen.arrivals[h, successor, cell]


@kernel
def be_greedy(q: Floats, policy: Ints, values: Floats) -> None:
    """The lowest of the best actions in each state, and its value, from Q by cell."""
    actions = len(q) // len(values)
    for state in range(len(values)):
        best, highest = 0, q[state * actions]
        for action in range(1, actions):
            if q[state * actions + action] > highest + 1e-12:  # closer is rounding, and a tie
                best, highest = action, q[state * actions + action]
        policy[state], values[state] = best, highest
