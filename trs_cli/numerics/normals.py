"""A world's standard normal draws, cached for the trials of a sweep that share its seed."""

import json
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from trs_cli.core.arrays import Floats, Ints

MOST_SHARED = 2**20  # numbers; a longer trial draws block by block, so that memory stays flat


def stream(rng: Generator, episodes: int, width: int) -> Callable[[Ints], Floats]:
    """A function that returns the normals [width, n] of the next n episodes."""
    if episodes * width > MOST_SHARED:
        return lambda block: rng.standard_normal((len(block), width)).T.copy()
    state = json.dumps(rng.bit_generator.state)
    return lambda block: _whole(state, episodes, width)[:, block[0] : block[-1] + 1]


@lru_cache(maxsize=6)
def _whole(state: str, episodes: int, width: int) -> Floats:
    rng = np.random.default_rng(0)
    rng.bit_generator.state = json.loads(state)
    normals = rng.standard_normal((episodes, width)).T.copy()
    normals.flags.writeable = False
    return normals
