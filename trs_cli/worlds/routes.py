"""Targets for a task with a goal, in which a drawn policy would get nowhere."""

import numpy as np
from scipy.sparse import csr_array

from trs_cli.api import Flags, Floats, Ints, Models

HASTE = 0.99  # with no discount at all, a policy that ignores the step could put the goal off
TOLLS = 2.0 ** np.arange(-12, 1)
NEGLIGIBLE = 1e-9


def reachable(transitions: Floats, initial: Floats) -> Flags:
    """The states [S] to which some actions lead, in any of the models [M, S, A, S]."""
    moves, reached = transitions.sum(axis=(0, 2)), initial > 0
    while (further := reached | moves[reached].any(axis=0)).sum() > reached.sum():
        reached = further
    return reached


def optimal(model: Models, initial: Floats, horizon: int, discount: float) -> Ints:
    """The best policy [S] that is the same at every step."""
    return _Planner(model, initial, horizon, discount).best(model.rewards)


def detour(model: Models, initial: Floats, horizon: int, discount: float) -> Ints:
    """The best policy under a toll on the optimal one's moves, doubled until it goes another way.

    That is when half of its steps are free of the toll. The last state is the end, and has none.
    """
    planner = _Planner(model, initial, horizon, discount)
    tolled = planner.visits(planner.best(model.rewards)) > NEGLIGIBLE
    for toll in TOLLS:
        policy = planner.best(model.rewards - toll * tolled)
        visits = planner.visits(policy)
        if 2 * visits[tolled].sum() <= visits.sum():
            break
    return policy


class _Planner:
    def __init__(self, model: Models, initial: Floats, horizon: int, discount: float) -> None:
        self.moves = csr_array(model.transitions.reshape(-1, len(initial)))
        self.initial, self.horizon, self.discount = initial, horizon, min(discount, HASTE)

    def best(self, rewards: Floats) -> Ints:
        q = rewards
        for _ in range(self.horizon - 1):
            q = rewards + self.discount * (self.moves @ q.max(axis=1)).reshape(q.shape)
        return (q >= q.max(axis=1, keepdims=True) - NEGLIGIBLE).argmax(axis=1)

    def visits(self, policy: Ints) -> Floats:
        """How often each pair [S, A] comes before the end."""
        states = np.arange(len(policy))
        visits = np.zeros(self.moves.shape[0]).reshape(len(states), -1)
        onward, here = self.moves[states * visits.shape[1] + policy].T, self.initial
        for _ in range(self.horizon):
            visits[states, policy] += here
            here = onward @ here
        visits[-1] = 0.0
        return visits
