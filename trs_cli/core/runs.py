"""Runs of consecutive episodes with the same model, so that work on it is done once a run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trs_cli.core.arrays import Ints


class Runs(NamedTuple):
    firsts: Ints  # the first episode of each run
    of: Ints  # [n], the run of each episode


def runs(*arrays: NDArray[Any]) -> Runs:
    """Split n episodes into runs. A new one begins wherever one of the arrays [n, ...] changes."""
    is_new = np.zeros(len(arrays[0]), bool)
    is_new[0] = True
    for array in map(compact, arrays):
        if len(array) > 1:
            is_new[1:] |= (array[1:] != array[:-1]).any(axis=tuple(range(1, array.ndim)))
    return Runs(np.flatnonzero(is_new), np.cumsum(is_new) - 1)


def compact(array: NDArray[Any], axes: int | None = None) -> NDArray[Any]:
    """Shrink each broadcast axis to length 1: all of them, or those among the first `axes`."""
    return array[tuple(slice(None if stride else 1) for stride in array.strides[:axes])]
