"""Arrays, as the types name them and as plug-ins are given them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


def read_only(value: Any) -> Any:
    """A view through which a plug-in cannot alter what it is scored on."""
    if not isinstance(value, np.ndarray):
        return value
    view = value.view()
    view.flags.writeable = False
    return view
