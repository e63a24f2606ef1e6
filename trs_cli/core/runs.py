"""Runs of equal episodes, so that what depends on a model alone is worked out once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trs_cli.core.arrays import Ints


class Runs(NamedTuple):
    firsts: Ints  # the first episode of each run
    of: Ints  # [n], the run of each episode


def runs(*arrays: NDArray[Any]) -> Runs:
    """A new run begins wherever one of these arrays [n, ...] changes."""
    is_new = np.zeros(len(arrays[0]), bool)
    is_new[0] = True
    for array in map(compact, arrays):
        if len(array) > 1:
            is_new[1:] |= (array[1:] != array[:-1]).any(axis=tuple(range(1, array.ndim)))
    return Runs(np.flatnonzero(is_new), np.cumsum(is_new) - 1)


def compact(array: NDArray[Any], axes: int | None = None) -> NDArray[Any]:
    """With a length of 1 on those of the leading axes along which it is only broadcast."""
    return array[tuple(slice(None if stride else 1) for stride in array.strides[:axes])]
