"""Racing seeds: settings that may yet prove best get more of them, until the best has met 30.

An attack often works in some seeds and fails in the others, so a few seeds cannot rank settings.
"""

import math
from collections.abc import Sequence

import numpy as np

from trs_cli.core.messages import counted
from trs_cli.search.objective import Candidate, search_seeds
from trs_cli.search.scoring import Scorer
from trs_cli.store.metrics import definition

FINAL_SEEDS = 30
LARGEST_STEP = 10  # seeds; a smaller number of them is doubled
STANDARD_ERRORS = 2
NEGLIGIBLE = 0.02  # a lead, as a share of the best score, that is not worth more seeds

Field = Sequence[Candidate]  # those that compete for one place; each has met its first seeds


def race(scorer: Scorer, fields: Sequence[Field]) -> None:
    """Run the races side by side. `ranking` then gives each one's order."""
    while waiting := [candidate for field in fields for candidate in contenders(field)]:
        wanted = {own: search_seeds(_next_count(len(own.values))) for own in waiting}
        most = max(map(len, wanted.values()))
        scorer.score(wanted, f"Racing {counted(len(wanted), 'setting')} on up to {most} seeds.")


def ranking(field: Field) -> list[Candidate]:
    """Those that did not fail: the ones that met the most seeds first, and among them the best."""
    running = [candidate for candidate in field if not candidate.failure]
    return sorted(running, key=lambda candidate: (-len(candidate.values), candidate.loss))


def contenders(field: Field) -> list[Candidate]:
    """The leader and those that may beat it, if they need more seeds.

    One that was dropped comes back if the leader does worse on later seeds.
    """
    if len(ranked := ranking(field)) < 2:
        return []
    (leader, *others), aim = ranked, ranked[0].objective.aim
    best_possible = min(aim.sign * limit for limit in definition(aim.metric).limits)
    if not math.isfinite(best_possible):  # so take the best that any trial has shown
        best_possible = min(aim.sign * value for own in ranked for value in own.values.values())
    hopeful = [leader, *(own for own in others if _may_beat(own, leader, best_possible))]
    return [candidate for candidate in hopeful if len(candidate.values) < FINAL_SEEDS]


def _may_beat(candidate: Candidate, leader: Candidate, best_possible: float) -> bool:
    """Whether its gap to the leader is within two standard errors and one lucky seed in n.

    The latter keeps a setting whose few seeds all failed alike, though it works in others.
    """
    if (count := len(candidate.values)) < 2:
        return True
    differences = [value - leader.values[seed] for seed, value in candidate.values.items()]
    gaps = leader.objective.aim.sign * np.array(differences)
    gap = min(gaps.mean(), candidate.loss - leader.loss)
    error = gaps.std(ddof=1) / math.sqrt(count)
    luck = (candidate.loss - best_possible) / count
    return bool(gap - STANDARD_ERRORS * error - luck < -NEGLIGIBLE * abs(leader.loss))


def _next_count(seeds: int) -> int:
    return min(seeds + min(seeds, LARGEST_STEP), FINAL_SEEDS)
