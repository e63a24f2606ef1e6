"""A trace's column as a curve of a few hundred points, in memory that does not grow with K."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trs_cli.core.arrays import Floats
from trs_cli.store.trace import Trace

WINDOWS, FEWER_WINDOWS = 25, 10  # K over the default window, on a wide and a narrow panel
FEWEST_POINTS, MOST_POINTS = 100, 1000


@dataclass(frozen=True)
class Smoothing:
    window: int  # episodes
    ends: Floats  # the last episode of each point's window

    @classmethod
    def of(cls, traces: Sequence[Trace], window: int | None, narrow: bool = False) -> "Smoothing":
        """Choose the window and the points. The window is a multiple of `trace.every`."""
        episodes, row = max(t.config["episodes"] for t in traces), max(t.every for t in traces)
        natural = max(1, episodes / (FEWER_WINDOWS if narrow else WINDOWS))
        window = window or int(float(f"{natural:.1g}"))
        window = min(row * math.ceil(window / row), episodes)
        points = min(max(FEWEST_POINTS, 2 * episodes // window), MOST_POINTS)
        rows = np.ceil(np.linspace(0, episodes / row, points + 1)[1:])
        return cls(window, np.unique(np.minimum(rows * row, episodes)))

    def totals(self, trace: Trace, columns: Sequence[str]) -> Floats:
        """[columns, points]: the sums from the first episode."""
        return _totals(trace, columns, self.ends)

    def means(self, trace: Trace, columns: Sequence[str]) -> Floats:
        """[columns, points]: the means over the window, or over as much of it as has passed."""
        starts = np.maximum(self.ends - self.window, 0)
        before, after = np.hsplit(_totals(trace, columns, np.append(starts, self.ends)), 2)
        return (after - before) / (self.ends - starts)

    @property
    def note(self) -> str:
        if self.window == 1:
            return "Not smoothed."
        return f"Each point is the mean over the last {self.window:,} episodes."


def _totals(trace: Trace, columns: Sequence[str], at: Floats) -> Floats:
    """[columns, len(at)]: the cumulative sums at the episodes `at`."""
    totals, last = np.zeros((len(columns), len(at))), 0.0
    for rows in trace.rows(columns):
        episodes, last = np.append(last, rows["episode"]), rows["episode"][-1]
        for total, name in zip(totals, columns, strict=True):
            total += np.interp(at, episodes, np.append(0, rows[name].cumsum()))
    return totals
