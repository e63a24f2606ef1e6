"""Targets for a task with a goal, in which a drawn policy would get nowhere."""

import numpy as np

from trs_cli.api import Flags, Floats, Ints, Models
from trs_cli.jit.compiler import packed
from trs_cli.numerics.planning import best_plans, solved
from trs_cli.numerics.sparse_models import SparseModels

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
        self.models = SparseModels.of_dense(model.part(None), initial, min(discount, HASTE))
        self.horizon, self.first = horizon, np.zeros(1, np.intp)

    def best(self, rewards: Floats) -> Ints:
        """The first step of the best plan."""
        models = self.models._replace(rewards=packed(rewards.reshape(1, 1, -1)))
        q = best_plans(models, self.first, self.horizon).q[0, 0]
        return (q >= q.max(axis=1, keepdims=True) - NEGLIGIBLE).argmax(axis=1)

    def visits(self, policy: Ints) -> Floats:
        """How often each pair [S, A] comes before the end."""
        plans = solved(self.models, self.first, np.tile(policy, (1, self.horizon, 1)))
        by_state = plans.visits.reshape(self.horizon, -1).sum(axis=0)
        by_state[-1] = 0.0
        return by_state[:, None] * (policy[:, None] == np.arange(plans.q.shape[-1]))
