"""The values that a search may try for a key, in Hydra's syntax."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from trs_cli.config import overrides
from trs_cli.config.axes import check_sweepable
from trs_cli.config.composer import Composer
from trs_cli.core.messages import Refusal

DIGITS = 3  # so that an answer is short enough to type


@dataclass(frozen=True)
class Span:
    """The values of one tuned key, an interval or a list, indexed by a position from 0 to 1."""

    key: str
    values: Sequence[Any]  # an interval's two ends, or all of them
    listed: bool = False
    log: bool = False
    whole: bool = False

    @property
    def ordered(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def near_one(self) -> bool:
        """Whether to scale it like a discount, by 1/(1 − γ): 0.99 halves 0.9 to 0.999."""
        low, high = self.values
        return low >= 0.5 and 0 < 1 - high <= (1 - low) / 10

    @property
    def every_value(self) -> Sequence[Any]:
        """All its values, or nothing if it is an interval of real numbers."""
        if self.listed or not self.whole:
            return self.values if self.listed else ()
        return range(self.at(0), self.at(1) + 1)

    def has_values_between(self, low: float, high: float) -> bool:
        """Whether a value lies strictly between those at two positions."""
        values = {self.at(low + share * (high - low)) for share in (0, 0.25, 0.5, 0.75, 1)}
        return len(values) > 2 and high - low > 1e-6

    def at(self, position: float) -> Any:
        if self.listed:
            return self.values[min(int(position * len(self.values)), len(self.values) - 1)]
        low, high = self.values
        if position in (0, 1):
            value = high if position else low
            return round(value) if self.whole else value
        if self.near_one:
            value = 1 - (size := (1 - low) * ((1 - high) / (1 - low)) ** position)
        elif self.log:
            value = size = low * (high / low) ** position
        else:
            value = low + position * (high - low)
            size = min(abs(value), high - low) or 1
        if self.whole:
            return round(value)
        return min(max(round(value, DIGITS - 1 - math.floor(math.log10(size))), low), high)

    def position(self, value: Any) -> float:
        if self.listed:
            return self.values.index(value) / max(1, len(self.values) - 1)
        low, high, value = (
            math.log(1 - x) if self.near_one else math.log(x) if self.log else x
            for x in (*self.values, value)
        )
        return (value - low) / (high - low)


def split(words: Sequence[str], composer: Composer) -> tuple[list[Span], list[str]]:
    """Return a Span for each word that gives a key several values, and the remaining words."""
    spans, others = {}, []
    for word in words:
        override = overrides.parse(word)
        if not override.is_sweep_override() or override.key_or_group.startswith("sweep."):
            others.append(word)
            continue
        check_sweepable(key := overrides.key_of(override))
        if key == "seed":
            raise Refusal(f"{word}: the seed cannot be tuned; --seeds N sets how many are used")
        if isinstance(sweep := override.value(), IntervalSweep):
            ends: list[Any] = [sweep.start, sweep.end]
            log = "log" in sweep.tags
            if not (0 if log else -math.inf) < ends[0] < ends[1] < math.inf:
                above = ", both above 0" if log else ""
                raise Refusal(f"{word}: should give a lower and then a higher finite number{above}")
            spans[key] = Span(key, ends, log=log, whole=type(ends[0]) is int)
        else:
            span = Span(key, overrides.values(override, composer), listed=True)
            spans[key] = Span(key, sorted(set(span.values)), listed=True) if span.ordered else span
    return list(spans.values()), others
