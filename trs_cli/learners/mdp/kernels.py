"""A kernel class on a finite S × A is a linear class, whose features factor the Gram matrix.

With K = ΦΦᵀ, ridge regression on Φ is kernel ridge regression, and its width 2·sqrt(ρ·φᵀΛ⁻¹φ) is
2·sqrt(ρ·(k(z, z) − kᵀ(K + λI)⁻¹k)/λ). So the cost does not grow with the number of samples.
"""

from typing import Literal

import numpy as np

from trs_cli.api import Floats
from trs_cli.core import ranges

Kernel = Literal["rbf", "linear"]

NEGLIGIBLE = 1e-9  # smaller eigenvalues of K are dropped; the ridge is 0.01


def check_kernel_size(cells: int) -> None:
    ranges.check_size(cells**2, "The kernel's values on all pairs of (s, a)")


def kernel_features(features: Floats, kernel: Kernel, bandwidth: float) -> Floats:
    """Φ [cells, the rank of K] with ΦΦᵀ = K, from features [cells, d]."""
    check_kernel_size(len(features))
    gram = features @ features.T
    if kernel == "rbf":  # exp(−‖z − z′‖² / 2b²)
        squares = np.diag(gram)
        gram = np.exp((gram - (squares[:, None] + squares) / 2) / bandwidth**2)
    values, vectors = np.linalg.eigh(gram)
    kept = values > NEGLIGIBLE
    return vectors[:, kept] * np.sqrt(values[kept])
