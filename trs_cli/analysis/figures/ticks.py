"""Ticks whose labels do not run into each other, however narrow the panel turns out."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator

BARE_NUMBER = "{x:zg}"  # without trailing zeros
LETTER, GAP = 0.62, 0.6  # a digit's width, and the least gap between labels, in em


class ThinnedLocator(Locator):
    """Keeps every n-th tick of another locator, including 0, for the least n that fits."""

    def __init__(self, dense: Locator, panel: Axes) -> None:
        self.dense, self.panel = dense, panel
        self.points = float(panel.xaxis.majorTicks[0].label1.get_fontsize())

    def __call__(self) -> Any:
        (low, high), panel = self.panel.get_xlim(), self.panel
        ticks = np.array([tick for tick in self.dense() if low <= tick <= high])
        places = panel.get_xaxis_transform().transform(np.c_[ticks, 0 * ticks])[:, 0]
        places *= 72 / panel.figure.dpi / self.points
        widths = np.array([LETTER * len(BARE_NUMBER.format(x=tick)) + GAP for tick in ticks])
        for stride in range(1, len(ticks)):
            kept = slice(int(np.abs(ticks).argmin()) % stride, None, stride)
            needed = (widths[kept][1:] + widths[kept][:-1]) / 2
            if len(needed) and (np.diff(places[kept]) >= needed).all():
                return ticks[kept]
        return ticks[-1:]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.dense.nonsingular(v0, v1)


def thin_out(panel: Axes) -> None:
    """Thin out the x axis's ticks so that their labels fit. Call it after setting the scale."""
    panel.xaxis.set_major_locator(ThinnedLocator(panel.xaxis.get_major_locator(), panel))
    panel.xaxis.set_major_formatter(BARE_NUMBER)
