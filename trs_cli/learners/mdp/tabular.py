"""The class of all tables on S × A, whose fit and width are those of each cell alone."""

from typing import NamedTuple

import numpy as np

from trs_cli.api import Floats
from trs_cli.jit.compiler import compiled, copy_into


class Tabular(NamedTuple):
    visits: Floats
    grid: float  # the stable bonus rounds the ball's centre to this; 0 leaves it

    @classmethod
    def of(cls, cells: int, grid: float = 0.0) -> "Tabular":
        return cls(np.zeros(cells), grid)

    @compiled
    def weigh(self, h: int, visits: Floats) -> None:
        copy_into(self.visits, visits)

    @compiled
    def regress(self, sums: Floats, top: float, out: Floats) -> None:
        for cell in range(len(out)):
            out[cell] = min(sums[cell] / max(self.visits[cell], 1.0), top)

    @compiled
    def widths(self, fit: Floats, radius: float, top: float, out: Floats) -> None:
        for cell in range(len(out)):
            centre = (
                min(np.rint(fit[cell] / self.grid) * self.grid, top) if self.grid else fit[cell]
            )
            reach = np.sqrt(radius / self.visits[cell]) if self.visits[cell] > 0 else np.inf
            out[cell] = min(centre + reach, top) - max(centre - reach, 0.0)

    @compiled
    def sensitivities(self, out: Floats) -> None:
        for cell in range(len(out)):
            out[cell] = 1.0 / self.visits[cell]
