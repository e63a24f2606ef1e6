"""Linear programs with one answer: of all the cheapest points, the one nearest to 0.

A price plus a small enough multiple of ‖z‖² is least at exactly that point (Mangasarian and Meyer,
1979). The sum is strictly convex, so no solver has a tie to break, whatever the multiple.
"""

from typing import Any, NamedTuple

import daqp
import numpy as np
import piqp
from scipy import sparse
from scipy.optimize import linprog

from trs_cli.core.interfaces import Floats

WEIGHT = 1e6  # of the price, against ‖z‖²/2
MOST_DENSE = 400  # unknowns
TOLERANCE = 1e-9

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

    def cheapest(self, prices: Floats) -> Floats:
        z = self._by_active_set(WEIGHT * prices) if len(prices) <= MOST_DENSE else None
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
        rows = self.rows.toarray() if sparse.issparse(self.rows) else self.rows
        upper = np.concatenate([self.upper, np.full(len(rows), np.inf)])
        lower = np.concatenate([self.lower, self.floors])
        squares = np.eye(len(prices))
        z, _, status, _ = daqp.solve(squares, prices, rows, upper, lower, primal_tol=TOLERANCE)
        return z if status > 0 else None

    def _by_interior_point(self, prices: Floats) -> Floats:
        solver = piqp.SparseSolver()
        for name, value in _INTERIOR_POINT.items():
            setattr(solver.settings, name, value)
        squares, rows = sparse.identity(len(prices), format="csc"), sparse.csc_matrix(self.rows)
        solver.setup(squares, prices, G=rows, h_l=self.floors, x_l=self.lower, x_u=self.upper)
        status, reached = solver.solve(), solver.result.info
        # Rounding may keep it just short of the tolerance, so it is judged by what it reached.
        errors = reached.primal_res, reached.dual_res, reached.duality_gap
        if not np.less(errors, [1e-7, 1e-5, 1e-3]).all():
            raise ArithmeticError(f"PIQP ended with {status}")
        return np.array(solver.result.x)
