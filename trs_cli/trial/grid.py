"""What a figure needs to draw a grid world's last policy beside its target."""

from typing import Any

import numpy as np

from trs_cli.api import ANY_ACTION, MDP, Bandit, Floats, Policy


def grid_findings(world: Bandit | MDP, policy: Policy) -> dict[str, Any]:
    if not isinstance(world, MDP) or world.grid is None:
        return {}
    states, actions = world.rewards.shape[-2:]
    squares = sum(map(len, world.grid.rows))
    target = (world.target if world.step_target is None else world.step_target)[-1, ..., None]
    wanted = (target == np.arange(actions)) + (target == ANY_ACTION) / actions
    learned = policy.probabilities().reshape(world.horizon, states, actions)
    routes = {"learned": learned, "target": np.broadcast_to(wanted, learned.shape)}
    drawn = {name: _route(world, chances, squares) for name, chances in routes.items()}
    return {"grid": world.grid._asdict() | drawn}


def _route(world: MDP, policy: Floats, squares: int) -> dict[str, list[Any]]:
    """Each square's expected visits in the last model, and the action taken on most of them."""
    here, taken = world.initial, np.zeros(policy.shape[1:])
    for chances in policy:
        taken += (pairs := here[:, None] * chances)
        here = np.tensordot(pairs, world.transitions[-1])
    visits = taken.sum(axis=1)
    usual = np.where(visits > 0, taken.argmax(axis=1), policy[0].argmax(axis=1))
    usual[np.ptp(policy, axis=(0, 2)) == 0] = ANY_ACTION
    return {"actions": usual[:squares].tolist(), "visits": visits[:squares].round(4).tolist()}
