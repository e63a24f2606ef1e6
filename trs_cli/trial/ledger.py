"""What a teacher may spend, and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trs_cli.core import ranges
from trs_cli.core.interfaces import Floats, Ints
from trs_cli.core.messages import Breach, Refusal


@dataclass(frozen=True)
class Budget:
    """The keys of the `teacher` group that belong to the trial, and so work for every teacher."""

    budget: ranges.Scale
    schedule: Literal["constant", "front_loaded", "after_change"] = "constant"
    duty: ranges.PositiveShare = 0.25
    total: ranges.Radius | None = None  # C = total·K^total_exponent, in place of budget·K
    total_exponent: ranges.Share = 0.0
    accounting: Literal["supremum", "round", "pull"] | None = None  # by default the teacher's own


class Schedule:
    """Each stretch of episodes spends its share of the budget in one burst, at its start."""

    def __init__(self, terms: Budget, episodes: int, changes: Sequence[int], largest: int) -> None:
        if terms.budget > largest:
            raise Refusal(
                f"teacher.budget={terms.budget:g}: the budget is per episode (C/K), and no "
                f"episode here can cost more than {largest}"
            )
        self._steady = terms.budget if terms.schedule == "constant" else None
        self._burst = min(terms.budget / terms.duty, largest)
        self._starts = np.array([0, *changes] if terms.schedule == "after_change" else [0])
        self._shares = terms.budget * np.diff(self._starts, append=episodes)

    def allowances(self, episodes: Ints) -> Floats:
        if self._steady is not None:
            return np.full(len(episodes), self._steady, float)
        stretch = np.searchsorted(self._starts, episodes, side="right") - 1
        left = self._shares[stretch] - self._burst * (episodes - self._starts[stretch])
        return left.clip(0.0, self._burst)

    @property
    def changes(self) -> list[int]:
        """The episodes whose allowance may differ from the one before."""
        if self._steady is not None or self._burst == 0:
            return []
        ends = self._starts + (self._shares / self._burst).astype(int)
        return np.concatenate([self._starts, ends, ends + 1]).tolist()


class Ledger:
    """The trial's own account of the teacher's spending."""

    def __init__(self, budget: float, episodes: int) -> None:
        self.total, self.spent = budget * episodes, 0.0
        self.exhausted_at: int | None = None
        rounding = episodes * np.finfo(float).eps  # of a sum of that many costs
        self._limit = self.total + rounding * (4 + self.total)

    def affordable(self, costs: Floats, episodes: Ints) -> int:
        """How many of these episodes can be paid for. After one that cannot, none ever can."""
        if self.exhausted_at is not None:
            return 0
        count = int(np.searchsorted(running_total(self.spent, costs), self._limit, side="right"))
        if count < len(costs):
            self.exhausted_at = int(episodes[count])
        return count

    def charge(self, costs: Floats, episodes: Ints) -> None:
        totals = running_total(self.spent, costs)
        if totals[-1] > self._limit:
            episode = episodes[np.argmax(totals > self._limit)] + 1
            raise Breach(
                f"the teacher overspent in episode {episode}: its whole budget is "
                f"{self.total:g} (teacher.budget × episodes)",
                "budget",
            )
        self.spent = float(totals[-1])


def running_total(start: float, values: Floats) -> Floats:
    """Added strictly in order, so that the rounding does not depend on where blocks end."""
    totals = values.astype(float)
    totals[0] += start
    return np.cumsum(totals, out=totals)
