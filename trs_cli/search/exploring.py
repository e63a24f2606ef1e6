"""Choosing the settings to try, and scoring each on its first few seeds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Protocol

from trs_cli.config.keys import Settings
from trs_cli.search.objective import Candidate, Objective
from trs_cli.search.spans import Span
from trs_cli.search.tpe import BATCH, TPE

EDGE, CLEARLY = 0.05, 0.05  # shares of a range, and of the best score


class Sampler(Protocol):
    """Proposes a batch of points, and is told their losses. An empty batch ends it."""

    def ask(self) -> list[Settings]: ...

    def tell(self, points: Sequence[Settings], losses: Sequence[float]) -> None: ...


class Exploration:
    """Up to `most` points in some spans: all of them, if there are no more.

    `defaults` is the first point, if it is given. The others add the spans' values to it.
    """

    def __init__(
        self,
        objective: Objective,
        spans: Sequence[Span],
        most: int,
        defaults: Settings | None = None,
    ) -> None:
        self.objective = objective
        self.candidates = [] if defaults is None else [Candidate(objective, defaults)]
        self.size, complete = len(self.candidates), partial(objective.applicable, defaults or {})
        keys, values = [span.key for span in spans], [span.every_value for span in spans]
        self.sampler: Sampler = _Exhaustive([])
        if not spans or (rest := most - self.size) == 0:
            return
        if all(values) and math.prod(map(len, values)) <= rest:
            every = (complete(dict(zip(keys, chosen, strict=True))) for chosen in product(*values))
            points = list({repr(point): point for point in every}.values())
            self.sampler, self.size = _Exhaustive(points), self.size + len(points)
        else:
            self.sampler, self.size = TPE(spans, rest, complete), most


def explore(score: Callable[[list[Candidate]], None], explorations: Sequence[Exploration]) -> None:
    """Run the explorations side by side, so that their batches share the workers."""
    if defaults := [candidate for search in explorations for candidate in search.candidates]:
        score(defaults)
    while any(asked := [search.sampler.ask() for search in explorations]):
        batches = [
            [Candidate(search.objective, point) for point in points]
            for search, points in zip(explorations, asked, strict=True)
        ]
        score([candidate for batch in batches for candidate in batch])
        for search, points, batch in zip(explorations, asked, batches, strict=True):
            search.sampler.tell(points, [candidate.loss for candidate in batch])
            search.candidates += batch


@dataclass
class _Exhaustive:
    points: list[Settings]

    def ask(self) -> list[Settings]:
        return self.points[:BATCH]

    def tell(self, points: Sequence[Settings], losses: Sequence[float]) -> None:
        del self.points[:BATCH]


def edges(
    tried: Sequence[Candidate], best: Candidate, spans: Sequence[Span]
) -> Iterator[tuple[Span, int]]:
    """Yield the range ends (0 or 1) near the best point, unless a nearer one was clearly worse."""
    ranges = [span for span in spans if span.ordered and len(span.values) > 1]
    for span, end in product([span for span in ranges if span.key in best.point], (0, 1)):
        others = [candidate for candidate in tried if span.key in candidate.point]
        distances = [
            abs(span.position(candidate.point[span.key]) - end) for candidate in [best, *others]
        ]
        nearer = [
            candidate
            for candidate, d in zip(others, distances[1:], strict=True)
            if d < distances[0]
        ]
        worse = any(
            abs(candidate.score - best.score) > CLEARLY * abs(best.score) for candidate in nearer
        )
        if distances[0] <= EDGE and not (worse and len(spans) == 1):
            yield span, end
