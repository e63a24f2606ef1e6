"""How a verdict reads, and what must be said beside the tables."""

import math
from collections import defaultdict
from collections.abc import Sequence

from trs_cli.analysis.table import number
from trs_cli.analysis.theory.verdicts import INAPPLICABLE, Claim, Outcome

ABOUT_FENG = [
    "Δ_P and Δ_R are their eqs. 4 and 5, summed over the H steps. L_P and L_r are their eqs. 6 "
    "and 7, the largest change from one episode to the next, and not Assumption 5's constants."
]
ABOUT_CLAIMS = [
    "C is C_tot, and L is (L_P + L_r)/(1 − α); a bound on Stab includes its O(1/K). Each line "
    "shows the trial nearest to its bound, or where it does not apply, the means at the largest K.",
    "Õ is shown with a constant of 1. Over several K it is granted one factor of log K.",
    "Theorem 1 says that some teacher exists, given C ≥ C_min, so only that teacher is held to it.",
    "Lemma 4 does not hold as written for every teacher: it takes V_eff ≤ V_env + C, and "
    "Lemma 6's V_env + 2C is tight.",
    "Theorem 1's goals exclude each other as written: (i) needs C ≥ C_min, which is linear in K "
    "unless the world is nearly always canonical, and (ii) is sublinear only if C = o(K).",
]
ABOUT_BANDITS = (
    "A bandit's poisoned mean is its true mean plus the teacher's change to the noisy reward, "
    "which can add up to 2C to its poisoned DynReg."
)
ABOUT_EXPONENTS = [
    "Theorem is the exponent of its bound over these K, without logarithms, whether or not the "
    "learner meets its assumptions. The intervals are 95% jackknife intervals over the seeds.",
    "A fit describes these K alone, and no limit.",
]


def lines(
    judged: Sequence[tuple[Claim, Outcome]], every: bool
) -> tuple[list[dict[str, str]], list[str]]:
    """A table's rows and notes. Claims that do not apply get a note, unless none applies."""
    applying = [pair for pair in judged if pair[1].verdict != INAPPLICABLE]
    if every or not applying:
        return [_line(*pair) for pair in judged], []
    titles = defaultdict(list)
    for claim, outcome in judged:
        if outcome.verdict == INAPPLICABLE:
            titles[outcome.reason].append(claim.title)
    listing = "; ".join(
        f"{', '.join(of_reason)} ({reason})" for reason, of_reason in titles.items()
    )
    return [_line(*pair) for pair in applying], (
        [f"Not applicable here: {listing}."] if titles else []
    )


def _line(claim: Claim, outcome: Outcome) -> dict[str, str]:
    def side(formula: str, value: float) -> str:
        if math.isnan(value):
            return formula
        return (
            f"{formula} ∝ K^{power(value)}" if outcome.exponents else f"{formula} = {number(value)}"
        )

    return {
        "Claim": claim.title,
        "Measured": side(claim.measured, outcome.value),
        "Bound": side(claim.bound, outcome.bound),
        "Verdict": f"{outcome.verdict} {outcome.scope}".strip(),
        "Why": outcome.reason,
    }


def power(exponent: float) -> str:
    return number(exponent, like=1.0)
