"""The least value of a setting at which a metric's mean reaches a goal, with a 95% interval."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal
from trs_cli.search.objective import Candidate
from trs_cli.search.spans import Span

SCAN = 5  # values, evenly spread
PRECISION, PRECISION_OF_ENDS = 0.01, 0.05  # of the answer and of its interval, as shares of it
PATIENCE = 2  # so many closer looks may fail to halve the distance to a goal that none has met
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}

Test = Callable[[Candidate], bool]


@dataclass(frozen=True)
class Goal:
    metric: str
    relation: str
    bound: float

    @classmethod
    def read(cls, text: str) -> "Goal":
        found = re.fullmatch(
            r"\s*(\w[^<>]*?)\s*([<>]=?)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*", text
        )
        if not found:
            raise Refusal(f"--until {text}: should be like 'mismatch<=0.2', in quotes")
        return cls(found[1], found[2], float(found[3]))

    def __str__(self) -> str:
        return f"{self.metric}{self.relation}{self.bound:g}"

    def is_met(self, candidate: Candidate) -> bool:
        return self._holds(candidate.score)

    def may_be_met(self, candidate: Candidate) -> bool:
        return any(map(self._holds, _ends(candidate)))

    def is_surely_met(self, candidate: Candidate) -> bool:
        return all(map(self._holds, _ends(candidate)))

    def miss(self, candidate: Candidate) -> float:
        return math.inf if candidate.failure else abs(candidate.score - self.bound)

    def _holds(self, value: float) -> bool:
        return _RELATIONS[self.relation](value, self.bound)


def _ends(candidate: Candidate) -> list[float]:
    """The ends of its 95% interval, or its score if the seeds change nothing."""
    if candidate.failure or math.isnan((found := candidate.interval()).low):
        return [candidate.score]
    return [found.low, found.high]


class Bisection:
    """Tries up to `most` values of one span. Positions in it run from 0 to 1."""

    def __init__(
        self, score: Callable[[Sequence[Settings]], list[Candidate]], span: Span, most: int
    ) -> None:
        self._score, self._span, self._most = score, span, most
        self._by_position: dict[float, Candidate] = {}
        self._by_value: dict[Any, Candidate] = {}  # two positions may round alike

    @property
    def tried(self) -> list[Candidate]:
        return list(self._by_value.values())

    def least(self, goal: Goal) -> tuple[Candidate | None, Candidate | None]:
        """The least value that meets the goal, after the last one below it that does not.

        Either is None if there is none. A coarse scan comes first, since too large a value can
        miss a goal too.
        """
        count = min(SCAN, self._most)
        self._look([step / (count - 1) for step in range(count)])
        self._close_in(goal)
        return self._bisect(goal.is_met, PRECISION)

    def interval(self, goal: Goal) -> tuple[Any, Any]:
        """After `least`: the values at which the metric's interval is clear of the goal's bound.

        The first misses the goal, and the second meets it. Either is None if no value tried does.
        """
        below, _ = self._bisect(goal.may_be_met, PRECISION_OF_ENDS)
        _, above = self._bisect(goal.is_surely_met, PRECISION_OF_ENDS)
        low, high = (end and end.point[self._span.key] for end in (below, above))
        return low, high

    def _close_in(self, goal: Goal) -> None:
        """Look on both sides of the nearest value, until one meets the goal or hope runs out."""
        known, fruitless = self._by_position, 0
        while fruitless < PATIENCE and not any(map(goal.is_met, self.tried)):
            positions = sorted(known)
            nearest = min(positions, key=lambda position: goal.miss(known[position]))
            place, miss = positions.index(nearest), goal.miss(known[nearest])
            beside = [*positions[max(place - 1, 0) : place], *positions[place + 1 : place + 2]]
            gaps = [sorted([nearest, other]) for other in beside]
            self._look([sum(gap) / 2 for gap in gaps if self._span.has_values_between(*gap)])
            fruitless = 0 if min(map(goal.miss, self.tried)) < miss / 2 else fruitless + 1

    def _bisect(self, holds: Test, precision: float) -> tuple[Candidate | None, Candidate | None]:
        known, span = self._by_position, self._span
        high = min((position for position in known if holds(known[position])), default=None)
        if high is None or high == 0:
            return None, None if high is None else known[high]
        low = max(position for position in known if position < high)
        while len(self.tried) < self._most and span.has_values_between(low, high):
            if span.at(high) - span.at(low) <= precision * abs(span.at(high)):
                break
            self._look([middle := (low + high) / 2])
            low, high = (low, middle) if holds(known[middle]) else (middle, high)
        return known[low], known[high]

    def _look(self, positions: Sequence[float]) -> None:
        positions = positions[: self._most - len(self.tried)]
        new = [v for v in dict.fromkeys(map(self._span.at, positions)) if v not in self._by_value]
        found = self._score([{self._span.key: value} for value in new]) if new else []
        self._by_value.update(zip(new, found, strict=True))
        self._by_position |= {place: self._by_value[self._span.at(place)] for place in positions}
