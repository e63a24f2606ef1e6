"""Two searches: for the best settings, and for the least value that reaches a goal."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product
from typing import Protocol

from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal
from trs_cli.search.objective import Tried
from trs_cli.search.spans import Span
from trs_cli.search.tpe import BATCH, TPE, Complete

Measure = Callable[[Sequence[Settings]], list[Tried]]

EDGE, CLEARLY = 0.05, 0.05  # shares of a range, and of the best score
PRECISION = 0.01  # of a bisection, as a share of its answer
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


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

    def is_met(self, tried: Tried) -> bool:
        return _RELATIONS[self.relation](tried.score, self.bound)

    def miss(self, tried: Tried) -> float:
        return math.inf if tried.failure else abs(tried.score - self.bound)


class Search(Protocol):
    """Proposes a batch of points, and is told their scores. An empty batch ends it."""

    def ask(self) -> list[Settings]: ...

    def tell(self, found: Sequence[Tried]) -> None: ...


def search(spans: Sequence[Span], most: int, sign: int, complete: Complete = dict) -> Search:
    """Minimise sign·score over at most `most` points: all of them, if there are no more."""
    keys, values = [span.key for span in spans], [span.every_value for span in spans]
    if all(values) and math.prod(map(len, values)) <= most:
        every = (complete(dict(zip(keys, own, strict=True))) for own in product(*values))
        return _Exhaustive(list({repr(point): point for point in every}.values()))
    return TPE(spans, most, sign, complete)


def explore(measure: Measure, searches: Sequence[Search]) -> Iterator[Tried]:
    """Run the searches side by side, so that their batches share the workers."""
    while any(batches := [own.ask() for own in searches]):
        found = iter(measure([point for batch in batches for point in batch]))
        for own, batch in zip(searches, batches, strict=True):
            own.tell(scored := list(islice(found, len(batch))))
            yield from scored


@dataclass
class _Exhaustive:
    points: list[Settings]

    def ask(self) -> list[Settings]:
        return self.points[:BATCH]

    def tell(self, found: Sequence[Tried]) -> None:
        del self.points[:BATCH]


def edges(tried: Sequence[Tried], best: Tried, spans: Sequence[Span]) -> Iterator[tuple[Span, int]]:
    """Yield the range ends (0 or 1) near the best point, unless a nearer one was clearly worse."""
    ranges = [span for span in spans if span.ordered and len(span.values) > 1]
    for span, end in product([span for span in ranges if span.key in best.point], (0, 1)):
        others = [own for own in tried if span.key in own.point]
        distances = [abs(span.position(own.point[span.key]) - end) for own in [best, *others]]
        nearer = [own for own, d in zip(others, distances[1:], strict=True) if d < distances[0]]
        worse = any(abs(own.score - best.score) > CLEARLY * abs(best.score) for own in nearer)
        if distances[0] <= EDGE and not (worse and len(spans) == 1):
            yield span, end


def least(measure: Measure, span: Span, goal: Goal, most: int) -> tuple[Tried | None, Tried | None]:
    """Bisect for the least value that meets the goal.

    Returns the last try below it that misses the goal, and the try that meets it; either is None if
    there is none. A coarse scan comes first, since too large a value can miss a goal too. If that
    finds nothing, the search closes in on the value that came nearest.
    """
    known: dict[float, Tried] = {}  # by position
    by_value: dict[object, Tried] = {}

    def look(*positions: float) -> None:
        """Try the values at these positions. Two that round alike are tried once."""
        new = [value for value in dict.fromkeys(map(span.at, positions)) if value not in by_value]
        found = measure([{span.key: value} for value in new]) if new else []
        by_value.update(zip(new, found, strict=True))
        known.update({position: by_value[span.at(position)] for position in positions})

    count = min(5, most)
    look(*(step / (count - 1) for step in range(count)))
    while not any(map(goal.is_met, known.values())):
        gaps = [gap for gap in pairwise(sorted(known)) if span.has_values_between(*gap)]
        if not gaps or len(by_value) >= most:
            return None, None
        # The wider of the gaps beside the value that came nearest.
        low, high = min(
            gaps, key=lambda gap: (min(goal.miss(known[end]) for end in gap), gap[0] - gap[1])
        )
        look((low + high) / 2)

    high = min(position for position, tried in known.items() if goal.is_met(tried))
    if high == 0:
        return None, known[high]
    low = max(position for position in known if position < high)
    while len(by_value) < most and span.has_values_between(low, high):
        if span.at(high) - span.at(low) <= PRECISION * abs(span.at(high)):
            break
        look(middle := (low + high) / 2)
        low, high = (low, middle) if goal.is_met(known[middle]) else (middle, high)
    return known[low], known[high]
