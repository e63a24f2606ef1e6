"""The quantities of the TRS paper's lemmas, tallied as a trial's blocks go by."""

from collections import defaultdict

import numpy as np

from trs_cli.audit.bandit import BanditAudit
from trs_cli.audit.mdp import MDPAudit
from trs_cli.core.interfaces import Ints, LearnerTraits
from trs_cli.numerics.planning import ceilings
from trs_cli.trial.bandit import BanditArena
from trs_cli.trial.ledger import running_total
from trs_cli.trial.played import Played
from trs_cli.trial.trial import Trial

NOISE = 1e-12
# The lemmas assume eq. 4's cost, which bounds the change to the whole model.
UNDER_EQ_4 = ("poisoned_regret", "full_cost", "value_gap_per_cost", "effective_variation")


class Audit:
    def __init__(self, trial: Trial) -> None:
        self.trial, arena = trial, trial.arena
        self.world = (
            BanditAudit(arena, trial.teaching)
            if isinstance(arena, BanditArena)
            else MDPAudit(arena, trial.teaching)
        )
        steps = ceilings(arena.horizon, getattr(arena.world, "discount", 1.0))[0]
        self._totals = defaultdict(float, kappa=steps + steps**2 / 2)  # Lemma 7: |V − Ṽ| ≤ κ·c_k
        self._last_change = np.inf

    def add(self, played: Played) -> None:
        totals, cost = self._totals, played.measures["cost"]
        summed, steady = self.world.measure(played)
        summed |= {"full_cost": cost, "target_regret": played.best - played.target_value}
        for name, values in summed.items():
            totals[name] = running_total(totals[name], values)[-1]

        value, poisoned_value = played.log.values
        per_cost = (np.abs(value - poisoned_value) - NOISE) / np.maximum(cost, NOISE)
        totals["value_gap_per_cost"] = max(totals["value_gap_per_cost"], per_cost.max())

        # Assumption 5: with no drift, each change of policy is smaller than the one before.
        change, steady = played.measures["policy_change_sup"], steady & (played.true.episodes > 1)
        before, self._last_change = np.append(self._last_change, change[:-1]), change[-1]
        totals["steady_episodes"] += np.count_nonzero(steady)
        totals["uncontracted"] += np.count_nonzero(steady & (change >= before) & (change > 0))

    def totals(self) -> dict[str, float]:
        found = self._totals | self.world.survey()
        found["target_variation"] = _target_variation(self.trial.arena.targets, self.trial.episodes)
        for learner in self.trial.stage.learners:
            own = LearnerTraits.of(learner).diagnostics or {}
            found |= {name: np.sum(value) for name, value in own.items()}
        if self.trial.teaching.accounting != "supremum":
            unknown = (*UNDER_EQ_4, "steady_episodes", "uncontracted")
            found = {name: value for name, value in found.items() if name not in unknown}  # type: ignore[assignment]
        return {name: float(value) for name, value in sorted(found.items())}


def _target_variation(targets: Ints, episodes: int) -> float:
    """Σ d(π†_k, π†_{k+1}) of the TRS paper's section 6, as a mean over probes or states."""
    flat = targets.reshape(len(targets), -1)[:episodes]
    return float(2 * (flat[1:] != flat[:-1]).mean(axis=1).sum())
