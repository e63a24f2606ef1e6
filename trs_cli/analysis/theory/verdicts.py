"""A claim of the paper, what came of checking it, and the premises that several claims share."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, mode
from typing import NamedTuple

from trs_cli.analysis.theory.measured import Measured
from trs_cli.store.metrics import SUPREMUM

HOLDS, FAILS, INAPPLICABLE = "holds", "fails", "does not apply"
EXCEEDED = "exceeded"  # the sample mean is above a bound on an expectation, perhaps by chance

Sides = Callable[[Measured], tuple[float, float]]  # a value and its bound
Premise = Callable[[Measured], str | None]  # returns why a trial breaks it, or None


class Outcome(NamedTuple):
    value: float
    bound: float
    verdict: str
    reason: str
    scope: str = ""  # such as "in 4 of 5"
    exponents: bool = False  # whether the value and the bound are exponents of K


@dataclass(frozen=True)
class Claim:
    """A statement of the paper that `measured` ≤ `bound`, wherever its premises hold."""

    name: str
    title: str
    measured: str
    bound: str
    sides: Sides
    premises: Sequence[Premise]
    if_broken: str = "it is proved, so the measurement or a plug-in's word is at fault"

    def objection(self, trial: Measured) -> str | None:
        """The reason why the claim does not apply to the trial, or None if it applies."""
        if reason := next(filter(None, (premise(trial) for premise in self.premises)), None):
            return reason
        return "it was not measured" if any(map(math.isnan, self.sides(trial))) else None

    def judge(self, trials: Sequence[Measured]) -> Outcome:
        raise NotImplementedError

    def inapplicable(self, trials: Sequence[Measured], reason: str) -> Outcome:
        """The outcome "does not apply", with the mean of each side at the largest K."""
        longest = max(trial.episodes for trial in trials)
        trials = [trial for trial in trials if trial.episodes == longest]
        sides = zip(*map(self.sides, trials), strict=True)
        value, bound = map(fmean, sides)
        return Outcome(value, bound, INAPPLICABLE, reason)


def commonest(reasons: Iterable[str | None]) -> str:
    return mode([reason for reason in reasons if reason] or [""])


def under_eq_4(trial: Measured) -> str | None:
    if trial.accounting != SUPREMUM:
        return f"the teacher pays {trial.accounting}, not eq. 4's cost"
    return None


def variation_is_known(trial: Measured) -> str | None:
    return None if "true_variation" in trial else "V_env is unknown in this world"


def canonical_throughout(trial: Measured) -> str | None:
    """Assumption 4(iii), and Theorem 1's teacher: the canonical model is always shown."""
    if trial["target_variation"] > 0:
        return "the target moves"
    if trial["shown_canonical"] == 1:
        return None
    if trial["full_cost"] < trial["canonical_cost"] * (1 - 1e-9):
        return "C is below C_min"
    if "shown_canonical" not in trial:
        return "the trace does not say which model was shown"
    return "the teacher did not show the canonical model throughout"


def identifiable(trial: Measured) -> str | None:
    """Assumption 4(i), for the policies that are measured here, which may depend on the step."""
    if math.isnan(trial.coupling):
        return "G_c is unknown in this world"
    if trial["canonical_gap"] == 0:
        return "G_c = 0, against Assumption 4(i)"
    if trial.coupling == 0:
        return "Mismatch sup covers steps and states that the target never reaches"
    return None
