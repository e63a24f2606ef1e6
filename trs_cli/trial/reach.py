"""A notice for an MDP whose horizon is too short for its best reward."""

import numpy as np

from trs_cli.core.interfaces import MDP
from trs_cli.core.runs import compact


def unreachable(world: MDP) -> list[str]:
    """Judged on all the segments together. A world with rewards all over needs no notice."""
    states = len(world.initial)
    moves = (compact(world.transitions, -3) > 0).any(axis=(0, -2)).reshape(-1, states, states)
    prizes = world.rewards.max(axis=(0, -1)).reshape(-1, states)
    here, reached = world.initial > 0, 0.0
    for h in range(world.horizon):
        reached = max(reached, prizes[min(h, len(prizes) - 1)][here].max())
        here = moves[min(h, len(moves) - 1)][here].any(axis=0)
    if reached == prizes.max() or (np.count_nonzero(prizes > reached) * 2 > prizes.size):
        return []
    return [
        f"The largest reward, {prizes.max():.3g}, cannot be reached within environment.horizon="
        f"{world.horizon} steps; the largest that can is {reached:.3g}."
    ]
