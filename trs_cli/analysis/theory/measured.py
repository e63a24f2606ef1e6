"""What a stored trial measured of the two papers' quantities, and what they are called."""

import math

from trs_cli.store.trace import Trace

QUANTITIES = {
    "true_variation": "V_env",
    "effective_variation": "V_eff",
    "full_cost": "C_tot",
    "canonical_cost": "C_min",
    "canonical_gap": "G_c",
    "stepwise_gap": "G_c by step",
    "path_length": "B_θ",
    "target_regret": "Target regret",
    "target_variation": "V_target",
    "assumption_5_failures": "A5 fails",
    "empty_confidence_sets": "Empty sets",
}
OF_FENG = {
    "transition_variation": "Δ_P",
    "reward_variation": "Δ_R",
    "transition_rate": "L_P",
    "reward_rate": "L_r",
}
POISONED = "poisoned_"  # the prefix of those names when measured on the poisoned models
GLOSSARY = {
    "V_env": "V_env and V_eff are eqs. 3 and 6: not summed over steps, and on a bandit's probes.",
    "C_min": "C_tot is eq. 4's cost; C_min is that of showing the canonical model throughout.",
    "G_c by step": "G_c is for stationary policies, as in eq. 8. G_c by step is for policies that "
    "depend on the step, as those measured here may.",
    "A5 fails": "A5 fails is the share of drift-free episodes in which the policy's change did "
    "not shrink, against Assumption 5; for a learner that states α, L_P and L_r, the share of "
    "episodes that break eq. 16.",
    "Empty sets": "Empty sets is the share of episodes whose confidence set was empty.",
}
ON_PROBES = "a lower bound: the supremum is over the probes, and eq. 15's over all contexts"
AT_ROUNDS = "a lower bound: it is taken at each round's context alone, and eq. 15 takes them all"

# Format 1 stored these under every accounting, but they are valid only under eq. 4's.
_OF_EQ_4 = ("full_cost", "value_gap_per_cost")
_UNKNOWN = {
    "per round": _OF_EQ_4,
    "per pull": (*_OF_EQ_4, "poisoned_regret", "effective_variation", "steady_episodes"),
}


class Measured(dict[str, float]):
    """A trial's totals and metrics by name; NaN for what it could not measure."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace.findings["audit"] | trace.metrics)
        self.trace, self.accounting = trace, trace.findings["accounting"]
        self.episodes, self.in_mdp = trace.config["episodes"], trace.findings.get("kind") == "mdp"
        for name in _UNKNOWN.get(self.accounting, ()):
            self.pop(name, None)
        if self.in_mdp and "canonical_gap" in self and "stepwise_gap" not in self:
            self["stepwise_gap"] = self.pop("canonical_gap")  # all that an earlier release measured
        broken, checked = self["uncontracted"], self["steady_episodes"]
        if "lipschitz_breaks" in self:
            broken, checked = self["lipschitz_breaks"], self["lipschitz_episodes"]
        self["assumption_5_failures"] = broken / (checked or math.nan)
        self["empty_confidence_sets"] /= self.episodes

    def __missing__(self, name: str) -> float:
        return math.nan

    @property
    def coupling(self) -> float:
        """Eq. 13's constant for the distance that `mismatch_sup` measures."""
        return self["stepwise_gap" if self.in_mdp else "canonical_gap"]

    @property
    def drift_and_cost(self) -> float:
        """V_env + C, with the least C that Assumption 2 allows."""
        return self["true_variation"] + self["full_cost"]

    @property
    def largest_value(self) -> float:
        """H_γ, from κ = H_γ + H_γ²/2."""
        return math.inf if "unbounded" in self else math.sqrt(1 + 2 * self["kappa"]) - 1

    @property
    def understated(self) -> str | None:
        """The reason why the measured C_min is only a lower bound on eq. 15's, or None."""
        if self.trace.findings.get("kind") != "bandit" or "contextless" in self:
            return None
        if self.trace.format == 1 or "true_variation" not in self:
            return AT_ROUNDS
        return ON_PROBES
