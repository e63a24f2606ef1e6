"""Distances between models: the two suprema of the TRS paper's eqs. 1, 2 and 4."""

import numpy as np

from trs_cli.core.interfaces import Floats, Models
from trs_cli.numerics.compiler import kernel, packed


def reward_distance(rewards: Floats, others: Floats) -> Floats:
    """sup |r − r′| for each episode: [n, ...] -> [n]."""
    gap = rewards - others
    return np.abs(gap, out=gap).max(axis=tuple(range(1, gap.ndim)))


def transition_distance(transitions: Floats, others: Floats) -> Floats:
    """sup ‖P − P′‖₁ for each episode: [n, S, A, S] -> [n]."""
    count, states = len(transitions), transitions.shape[-1]
    distances = np.zeros(count)
    _largest_row_gap(
        packed(transitions).reshape(count, -1, states),
        packed(np.broadcast_to(others, transitions.shape)).reshape(count, -1, states),
        distances,
    )
    return distances


def distance(
    rewards: Floats, other_rewards: Floats, transitions: Floats | None, others: Floats | None
) -> Floats:
    """Eq. 4 for each episode. A bandit has no transitions."""
    gap = reward_distance(rewards, other_rewards)
    if transitions is None or others is None or transitions is others:
        return gap
    return gap + transition_distance(transitions, others)


def model_distance(models: Models, others: Models) -> Floats:
    return distance(models.rewards, others.rewards, models.transitions, others.transitions)


class Drift:
    """Follows a sequence of models through its blocks, and tells how far each one moved."""

    def __init__(self) -> None:
        self._last: Models | None = None

    def steps(self, models: Models) -> Floats:
        """Eq. 4's distance from each model to the one before; 0 for the very first."""
        last = self._last or models.part(slice(0, 1))
        self._last = models.part(slice(-1, None))
        steps = np.empty(len(models.rewards))
        steps[:1] = model_distance(models.part(slice(0, 1)), last)
        if len(steps) > 1:
            steps[1:] = model_distance(models.part(slice(1, None)), models.part(slice(0, -1)))
        return steps


@kernel
def _largest_row_gap(rows: Floats, others: Floats, distances: Floats) -> None:
    for k in range(rows.shape[0]):
        for row in range(rows.shape[1]):
            gap = 0.0
            for state in range(rows.shape[2]):
                gap += abs(rows[k, row, state] - others[k, row, state])
            distances[k] = max(distances[k], gap)
