"""G_c of Assumption 4(i) in an MDP: Vᶜ(π†) − Vᶜ(π) ≥ G_c·d(π, π†) for all policies π.

In the canonical MDP each step off the target loses 1, and a policy that leaves the target with
chance ε somewhere has d ≥ 2ε.
"""

from typing import Any

import numpy as np

from trs_cli.api import ANY_ACTION, Floats, Ints, Models
from trs_cli.core.runs import compact
from trs_cli.numerics.frontier import off_target
from trs_cli.numerics.planning import solved
from trs_cli.trial.mdp import MDPSimulator

SPARSE = 0.02  # the share of its entries below which a matrix is multiplied as a sparse one


def canonical_gaps(simulator: MDPSimulator) -> dict[str, float]:
    """G_c over stationary policies, as in eq. 8, and over those that depend on the step."""
    canonical = Models(simulator.canonical_transitions[None], simulator.models.rewards[:1])
    targets = (
        np.unique(simulator.targets, axis=0) if len(simulator.targets) > 1 else simulator.targets
    )
    visits = solved(simulator.sparse(canonical), np.zeros(len(targets), np.intp), targets).visits
    weights = simulator.world.discount ** np.arange(simulator.horizon, dtype=float)
    losses, asked = visits.reshape(targets.shape) * weights[:, None], targets != ANY_ACTION
    stepwise = float(losses[asked].min(initial=1.0) / 2)
    if simulator.world.step_target is not None:  # no stationary policy is the target
        stationary = stepwise
    elif (losses.sum(axis=1) == 0)[asked[:, 0]].any():
        stationary = 0.0
    else:
        stationary = min(_least_loss(simulator, target[0]) for target in targets) / 2
    return {"canonical_gap": stationary, "stepwise_gap": stepwise}


def _least_loss(simulator: MDPSimulator, target: Ints) -> float:
    """The least, over states z and policies, of visits to z plus steps off the target elsewhere.

    A stationary policy that is furthest from the target at z loses at least ε times that. All z
    go through one matrix product, which in a dense MDP is far quicker than a plan for each.
    """
    asked = np.flatnonzero(target != ANY_ACTION)
    strays = off_target(target, simulator.actions)
    costs = np.repeat(strays[:, :, None], len(asked), axis=2)  # [S, A, z]
    costs[asked, :, np.arange(len(asked))] = 1.0
    losses, moves = np.zeros((simulator.states, len(asked))), simulator.canonical_transitions
    matrices = [_matrix(step) for step in (compact(moves, 1) if moves.ndim == 4 else [moves])]
    for h in reversed(range(simulator.horizon)):
        ahead = (matrices[h % len(matrices)] @ losses).reshape(costs.shape)
        losses = (costs + simulator.world.discount * ahead).min(axis=1)
    return float((simulator.world.initial @ losses).min()) if len(asked) else 1.0


def _matrix(moves: Floats) -> Any:
    """[S·A, S], and sparse if that is quicker."""
    rows = moves.reshape(-1, moves.shape[-1])
    if np.count_nonzero(rows) > SPARSE * rows.size:
        return rows
    from scipy import sparse  # slow to load

    return sparse.csr_matrix(rows)
