"""Exact dynamic programming, on a batch of finite-horizon MDPs at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trs_cli.core.interfaces import Floats, Ints, Models
from trs_cli.numerics.compiler import kernel, packed


def ceilings(horizon: int, discount: float) -> Floats:
    """The most that can be earned from each step on: H − h + 1 without a discount."""
    return np.cumsum(discount ** np.arange(horizon, dtype=float))[::-1].copy()


def backup(models: Models, values: Floats, discount: float) -> Floats:
    """r + γPV: values [..., S] -> [..., S, A]."""
    return models.rewards + discount * (models.transitions * values[..., None, None, :]).sum(-1)


def optimal_q(models: Models, horizon: int, discount: float) -> Floats:
    """Q* of each model: [n, H, S, A]."""
    count, states, actions = models.rewards.shape
    q = np.zeros((count, horizon + 1, states, actions))
    for h in reversed(range(horizon)):
        q[:, h] = backup(models, q[:, h + 1].max(axis=-1), discount)
    return q[:, :horizon]


def occupancy(transitions: Floats, policies: Ints, initial: Floats) -> Floats:
    """The chance of each state at each step under deterministic policies: [n, H, S]."""
    count, horizon, states = policies.shape
    visits = np.empty(policies.shape)
    visits[:, 0] = initial
    for h in range(1, horizon):
        moves = transitions[np.arange(count)[:, None], np.arange(states), policies[:, h - 1]]
        visits[:, h] = (visits[:, h - 1, :, None] * moves).sum(axis=1)
    return visits


def policy_values(
    models: Models, policies: NDArray[Any], initial: Floats, discount: float
) -> Floats:
    """V(π) from the initial distribution, for actions [n, H, S] or probabilities [n, H, S, A]."""
    count, _, actions = models.rewards.shape
    if policies.ndim == 3:
        choices, chances = policies[..., None], np.ones((*policies.shape, 1))
    else:
        choices, chances = np.broadcast_to(np.arange(actions), policies.shape), policies
    work, values = np.zeros((2, len(initial))), np.zeros(count)
    transitions, rewards, chances, initial = map(packed, (*models, chances, initial))
    choices = np.array(choices, np.int16, order="C")
    _evaluate(transitions, rewards, choices, chances, initial, float(discount), work, values)
    return values


@kernel
def _evaluate(
    transitions: Floats,
    rewards: Floats,
    choices: Ints,
    chances: Floats,
    initial: Floats,
    discount: float,
    work: Floats,
    values: Floats,
) -> None:
    count, horizon, states, options = choices.shape
    for k in range(count):
        work[horizon % 2, :] = 0.0
        for h in range(horizon - 1, -1, -1):
            now, later = work[h % 2], work[(h + 1) % 2]
            for s in range(states):
                value = 0.0
                for option in range(options):
                    a, future = choices[k, h, s, option], 0.0
                    for successor in range(states):
                        future += transitions[k, s, a, successor] * later[successor]
                    value += chances[k, h, s, option] * (rewards[k, s, a] + discount * future)
                now[s] = value
        for s in range(states):
            values[k] += initial[s] * work[0, s]
