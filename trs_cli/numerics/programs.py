"""Linear programs with one answer: of all the cheapest points, the one nearest to 0.

A price plus a small enough multiple of ‖z‖² is least at exactly that point (Mangasarian and Meyer,
1979). The sum is strictly convex, so no solver has a tie to break, whatever the multiple.
"""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from trs_cli.core import ranges
from trs_cli.core.arrays import Floats, Ints
from trs_cli.core.messages import Refusal

WEIGHT = 1e6  # of the price, against ‖z‖²/2
MOST_DENSE = 400  # unknowns
TOLERANCE = 1e-9
NUMBERS_IN_AN_ENTRY = 100  # of a sparse program, with the solver's copies and factors

_INTERIOR_POINT = {
    "eps_abs": TOLERANCE,
    "eps_rel": 1e-14,  # relative to the price, beside which ‖z‖² is small
    "eps_duality_gap_rel": 1e-14,
    "preconditioner_iter": 0,  # the rows are well scaled as they are
    "delta_init": 1e-8,  # a strictly convex program needs little regularisation
    "rho_init": 1e-8,
    "reg_lower_limit": 1e-13,
}


class Program(NamedTuple):
    """rows·z ≥ floors, and lower ≤ z ≤ upper. Large programs have sparse rows."""

    rows: Any
    floors: Floats
    lower: Floats
    upper: Floats
    helpers: int = 0  # so many unknowns come first that only serve the rows, and are not in ‖z‖

    def cheapest(self, prices: Floats) -> Floats:
        small = len(prices) <= MOST_DENSE and not self.helpers
        z = self._by_active_set(WEIGHT * prices) if small else None
        if z is None:
            z = self._by_interior_point(WEIGHT * prices)
        return z.clip(self.lower, self.upper)

    def vertex(self, prices: Floats) -> Floats:
        """Some cheapest point, by the simplex method. Only its price is the same everywhere."""
        bounds = np.column_stack([self.lower, self.upper])
        options = {f"{side}_feasibility_tolerance": TOLERANCE for side in ("primal", "dual")}
        found = linprog(prices, -self.rows, -self.floors, bounds=bounds, options=options)
        if not found.success:
            raise ArithmeticError(f"HiGHS ended with status {found.status}")
        return found.x

    def _by_active_set(self, prices: Floats) -> Floats | None:
        """Exact. But it cycles on about one in a thousand programs with nearly equal rows."""
        import daqp

        rows = self.rows.toarray() if sparse.issparse(self.rows) else self.rows
        upper = np.concatenate([self.upper, np.full(len(rows), np.inf)])
        lower = np.concatenate([self.lower, self.floors])
        squares = np.eye(len(prices))
        z, _, status, _ = daqp.solve(squares, prices, rows, upper, lower, primal_tol=TOLERANCE)
        return z if status > 0 else None

    def _by_interior_point(self, prices: Floats) -> Floats:
        """Where the feasible set is thin it may stall, and a smaller objective gets it through."""
        import piqp

        squares = sparse.diags(1.0 * (np.arange(len(prices)) >= self.helpers), format="csc")
        rows, bounds = sparse.csc_matrix(self.rows), {"x_l": self.lower, "x_u": self.upper}
        for scale in (1, 1e-3, 1e-6):
            solver = piqp.SparseSolver()
            for name, value in _INTERIOR_POINT.items():
                setattr(solver.settings, name, value)
            solver.settings.eps_duality_gap_abs = max(1e-8 * scale, 1e-12)
            solver.setup(scale * squares, scale * prices, G=rows, h_l=self.floors, **bounds)
            status, reached = solver.solve(), solver.result.info
            # Rounding may keep it just short of its tolerance, so it is judged by what it reached.
            errors = reached.primal_res, reached.dual_res / scale, reached.duality_gap / scale
            if np.less(errors, [1e-7, 1e-4, 1e-3]).all():
                return np.array(solver.result.x)
        raise ArithmeticError(f"PIQP ended with {status}")


def members(groups: Ints, count: int) -> sparse.csr_matrix:
    """A row for each member, with a 1 in the column of its group."""
    return sparse.identity(count, format="csr")[groups]


def check_solvers() -> None:
    """They are installed with trs only where they have wheels."""
    for name in ("daqp", "piqp"):
        try:
            import_module(name)
        except ImportError:
            raise Refusal(
                f"teacher=margin needs the solver {name}: pip install '.[margin]', "
                "which may need a C++ compiler"
            ) from None


def check_entries(count: int) -> None:
    """Before a sparse program is built."""
    ranges.check_size(NUMBERS_IN_AN_ENTRY * count, "teacher=margin's programs")
