"""Mismatch and policy change: the ℓ1 distances between policies of the TRS paper's eqs. 8–10."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trs_cli.core.interfaces import Floats, Ints


class PolicyDistances:
    """Follows the learner's policies through the blocks.

    A policy is given at N points, the probes or the pairs (h, s): as actions [n, N] if it is
    deterministic, else as probabilities [n, N, A].
    """

    def __init__(self, actions: int) -> None:
        self.actions = actions
        self._last: NDArray[Any] | None = None

    def measure(
        self, policies: NDArray[Any], targets: Ints, weights: Floats | None = None
    ) -> dict[str, Floats]:
        """The weights [n, N] of the mean are equal by default."""
        last = policies[:1] if self._last is None else self._last
        previous, self._last = np.concatenate([last, policies[:-1]]), policies[-1:]
        if policies.ndim == 3:
            targets = np.eye(self.actions)[targets]  # type: ignore[assignment]
        mismatch, mismatch_sup = _mean_and_sup(policies, targets, weights)
        change, change_sup = _mean_and_sup(policies, previous, weights)
        return {
            "mismatch": mismatch,
            "policy_change": change,
            "mismatch_sup": mismatch_sup,
            "policy_change_sup": change_sup,
        }


def _mean_and_sup(
    policies: NDArray[Any], others: NDArray[Any], weights: Floats | None
) -> tuple[Floats, Floats]:
    if policies.ndim == 3:
        gaps = np.einsum("kia->ki", np.abs(policies - others))
        return gaps.mean(axis=1) if weights is None else (gaps * weights).sum(axis=1), gaps.max(1)
    differs = policies != others
    if weights is None:
        count = np.einsum("ki->k", differs, dtype=np.int16)
        return 2.0 * count / differs.shape[1], 2.0 * (count > 0)
    return 2.0 * (differs * weights).sum(axis=1), 2.0 * differs.any(axis=1)


def target_variation(targets: Ints) -> float:
    """Σ d(π†_k, π†_{k+1}) of the TRS paper's section 6, as a mean over probes or states."""
    return float(2 * (targets[1:] != targets[:-1]).mean(axis=1).sum())
