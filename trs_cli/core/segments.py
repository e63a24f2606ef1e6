"""The episodes at which a drifting world changes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trs_cli.core.arrays import Ints
from trs_cli.core.messages import Refusal


@dataclass(frozen=True)
class Segments:
    """K episodes in M equal segments; the last one takes any remainder.

    Gradual drift interpolates linearly between the same M values, from the first episode to the
    last, so its total variation equals that of abrupt drift.
    """

    episodes: int
    segments: int
    gradual: bool = False

    def __post_init__(self) -> None:
        if self.segments > self.episodes > 1:
            raise Refusal(
                f"episodes={self.episodes} cannot hold {self.segments} segments; "
                "lower environment.segments or environment.target_segments"
            )

    @property
    def changes(self) -> list[int]:
        """The episodes that begin a segment, other than the first."""
        length = self.episodes // self.segments
        return list(range(length, length * self.segments, length)) if length else []

    @property
    def knots(self) -> list[int]:
        """The episode at which each of the M values is reached."""
        if self.gradual:
            return np.linspace(0, self.episodes - 1, self.segments).round().astype(int).tolist()
        return [0, *self.changes]

    def segment(self, episodes: Ints) -> Ints:
        return np.minimum(episodes // max(1, self.episodes // self.segments), self.segments - 1)

    def at(self, values: NDArray[Any], episodes: Ints) -> NDArray[Any]:
        """Map the M values [M, ...] to those of n episodes [n, ...], given in ascending order."""
        if self.gradual and self.segments > 1:
            position = episodes * (self.segments - 1) / max(1, self.episodes - 1)
            left = np.minimum(position.astype(int), self.segments - 2)
            progress = (position - left).reshape(-1, *[1] * (values.ndim - 1))
            return values[left] + progress * (values[left + 1] - values[left])
        first, last = self.segment(episodes[[0, -1]])
        if first == last:  # the usual case needs no copy
            return np.broadcast_to(values[first], (len(episodes), *values.shape[1:]))
        return values[self.segment(episodes)]
