"""A notice for an MDP whose horizon is too short for its best reward."""

import numpy as np

from trs_cli.api import MDP
from trs_cli.core.runs import compact


def unreachable(world: MDP) -> list[str]:
    """A note if no sequence of moves, from any of the segments, reaches the largest reward."""
    states, largest = len(world.initial), world.rewards.max()
    moves = compact(world.transitions, -3).any(axis=(0, -2)).reshape(-1, states, states)
    prizes = world.rewards.max(axis=(0, -1)).reshape(-1, states)
    here, reached = world.initial > 0, 0.0
    for h in range(world.horizon):
        reached = max(reached, prizes[min(h, len(prizes) - 1)][here].max())
        if reached == largest:
            return []
        here = moves[min(h, len(moves) - 1)][here].any(axis=0)
    if largest - reached < reached - np.median(world.rewards):  # one nearly as good is in reach
        return []
    return [
        f"The largest reward, {largest:.3g}, cannot be reached within environment.horizon="
        f"{world.horizon} steps; the largest that can is {reached:.3g}."
    ]
