"""Whole Q-functions of small MDPs, from which function classes are made."""

import numpy as np

from trs_cli.core.arrays import Floats
from trs_cli.core.models import Models

TIE = 1e-12  # values this close differ by rounding alone, and the lower action wins


def ceilings(horizon: int, discount: float) -> Floats:
    """The most that can be earned from each step on: H − h + 1 without a discount."""
    return np.cumsum(discount ** np.arange(horizon, dtype=float))[::-1].copy()


def at_step(models: Models, h: int) -> Models:
    """Models [n, S, A, ...] from models that may depend on the step, [n, H, S, A, ...]."""
    return models.part(np.s_[:, h]) if models.rewards.ndim == 4 else models


def backup(models: Models, values: Floats, discount: float) -> Floats:
    """r + γPV: values [..., S] -> [..., S, A]."""
    return models.rewards + discount * (models.transitions * values[..., None, None, :]).sum(-1)


def optimal_q(models: Models, horizon: int, discount: float) -> Floats:
    """Q* of each model: [n, H, S, A]."""
    count, *_, states, actions = models.rewards.shape
    q = np.zeros((count, horizon + 1, states, actions))
    for h in reversed(range(horizon)):
        q[:, h] = backup(at_step(models, h), q[:, h + 1].max(axis=-1), discount)
    return q[:, :horizon]
