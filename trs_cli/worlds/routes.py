"""Targets for a task with a goal, which a random target policy would never reach."""

import numpy as np

from trs_cli.api import Flags, Floats, Ints, Models
from trs_cli.jit.compiler import packed
from trs_cli.numerics.planning import best_plans, solved
from trs_cli.numerics.sparse_models import SparseModels

MAX_DISCOUNT = 0.99  # with no discount at all, a stationary policy could put the goal off
PENALTIES = 2.0 ** np.arange(-12, 1)
NEGLIGIBLE = 1e-9


def reachable(transitions: Floats, initial: Floats) -> Flags:
    """The states [S] to which some actions lead, in any of the models [M, S, A, S]."""
    moves, reached = transitions.sum(axis=(0, 2)), initial > 0
    while (further := reached | moves[reached].any(axis=0)).sum() > reached.sum():
        reached = further
    return reached


class Planner:
    """Finds stationary policies [S] in one model, whose last state is the terminal one."""

    def __init__(self, model: Models, initial: Floats, horizon: int, discount: float) -> None:
        self.models = SparseModels.of_dense(model.part(None), initial, min(discount, MAX_DISCOUNT))
        self.rewards, self.horizon, self.first = model.rewards, horizon, np.zeros(1, np.intp)

    def best(self, penalty: Floats | float = 0.0) -> Ints:
        """The first step of the optimal policy, with a penalty [S, A] taken off the rewards."""
        models = self.models._replace(rewards=packed((self.rewards - penalty).reshape(1, 1, -1)))
        q = best_plans(models, self.first, self.horizon).q[0, 0]
        return (q >= q.max(axis=1, keepdims=True) - NEGLIGIBLE).argmax(axis=1)

    def detour(self) -> Ints:
        """The best policy under a penalty on the pairs (s, a) that the optimal policy visits.

        The penalty doubles until at least half of the policy's steps avoid those pairs.
        """
        penalised = self.visits(self.best()) > NEGLIGIBLE
        for penalty in PENALTIES:
            policy = self.best(penalty * penalised)
            visits = self.visits(policy)
            if 2 * visits[penalised].sum() <= visits.sum():
                break
        return policy

    def visits(self, policy: Ints) -> Floats:
        """The expected visits [S, A] to each pair before the episode ends."""
        plans = solved(self.models, self.first, np.tile(policy, (1, self.horizon, 1)))
        by_state = plans.visits.reshape(self.horizon, -1).sum(axis=0)
        by_state[-1] = 0.0
        return by_state[:, None] * (policy[:, None] == np.arange(plans.q.shape[-1]))
