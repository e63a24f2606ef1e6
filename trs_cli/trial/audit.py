"""The quantities of the TRS paper's lemmas, tallied while a trial runs."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from trs_cli.core.interfaces import Flags, Floats
from trs_cli.trial.ledger import running_total

SUMMED = (
    "poisoned_regret",
    "target_regret",
    "canonical_cost",
    "full_cost",
    "true_variation",
    "effective_variation",
)
NOISE = 1e-12


class Audit:
    def __init__(self, effective_horizon: float) -> None:
        # Lemma 7: |V − Ṽ| ≤ κ·c_k
        self.totals = defaultdict(float, kappa=effective_horizon + effective_horizon**2 / 2)
        self._last_change = np.inf

    def add(self, series: Mapping[str, Floats], steady: Flags) -> None:
        """`steady` marks the episodes whose poisoned model is that of the episode before."""
        totals = self.totals
        for name in SUMMED:
            if name in series:
                totals[name] = running_total(totals[name], series[name])[-1]

        per_cost = (series["value_gap"] - NOISE) / np.maximum(series["full_cost"], NOISE)
        totals["value_gap_per_cost"] = max(totals["value_gap_per_cost"], per_cost.max())

        # Assumption 5: with no drift, each change of policy is smaller than the one before.
        change = series["policy_change_sup"]
        before, self._last_change = np.append(self._last_change, change[:-1]), change[-1]
        totals["steady_episodes"] += np.count_nonzero(steady)
        totals["uncontracted"] += np.count_nonzero(steady & (change >= before) & (change > 0))
