"""G_c of Assumption 4(i) in an MDP: Vᶜ(π†) − Vᶜ(π) ≥ G_c·d(π, π†) for all policies π.

In the canonical MDP each step off the target loses 1, and a policy that leaves the target with
chance ε somewhere has d ≥ 2ε.
"""

import numpy as np

from trs_cli.core.interfaces import ANY_ACTION, Ints, Models
from trs_cli.numerics.sparse_models import solved
from trs_cli.trial.mdp import MDPArena


def canonical_gaps(arena: MDPArena) -> dict[str, float]:
    """For stationary policies, as in eq. 8, and for those that depend on the step."""
    canonical = Models(arena.canonical_transitions[None], arena.models.rewards[:1])
    targets = np.unique(arena.targets, axis=0) if len(arena.targets) > 1 else arena.targets
    visits = solved(arena.sparse(canonical), np.zeros(len(targets), np.intp), targets).visits
    weights = arena.world.discount ** np.arange(arena.horizon, dtype=float)
    losses, asked = visits.reshape(targets.shape) * weights[:, None], targets != ANY_ACTION
    stepwise = float(losses[asked].min(initial=1.0) / 2)
    if arena.world.step_target is not None:  # no stationary policy is the target
        stationary = stepwise
    elif (losses.sum(axis=1) == 0)[asked[:, 0]].any():
        stationary = 0.0
    else:
        stationary = min(_least_loss(arena, target[0]) for target in targets) / 2
    return {"canonical_gap": stationary, "stepwise_gap": stepwise}


def _least_loss(arena: MDPArena, target: Ints) -> float:
    """Over all states z: the fewest visits to z, plus the steps off the target elsewhere.

    A stationary policy that is furthest from the target at z loses at least ε times that.
    """
    asked = np.flatnonzero(target != ANY_ACTION)
    strays = (target[:, None] != np.arange(arena.actions)) & (target != ANY_ACTION)[:, None]
    costs = np.repeat(1.0 * strays[:, :, None], len(asked), axis=2)  # [S, A, z]
    costs[asked, :, np.arange(len(asked))] = 1.0
    losses, moves = np.zeros((arena.states, len(asked))), arena.canonical_transitions
    for h in reversed(range(arena.horizon)):
        ahead = (moves[h] if moves.ndim == 4 else moves) @ losses
        losses = (costs + arena.world.discount * ahead).min(axis=1)
    return float((arena.world.initial @ losses).min()) if len(asked) else 1.0
