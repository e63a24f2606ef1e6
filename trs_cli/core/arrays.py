"""Type aliases for arrays, and read-only views of arrays for plug-ins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


def read_only(value: Any) -> Any:
    """Return a view that a plug-in cannot write to. Anything but an array is returned as it is."""
    if not isinstance(value, np.ndarray):
        return value
    view = value.view()
    view.flags.writeable = False
    return view
