"""The one way in which this package compiles a function."""

import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import overload_method
from numpy.typing import ArrayLike
from platformdirs import user_cache_path

from trs_cli.core import fingerprint
from trs_cli.core.interfaces import Floats
from trs_cli.core.messages import say

Size = tuple[tuple[tuple[()], ...], tuple[tuple[()], ...]]
Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices a change in a kernel's own file only, so the cache is keyed on all the sources.
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("trs")) / (
    fingerprint.of_package("core", "numerics", "learners")
    + ("-checked" if numba.config.BOUNDSCHECK else "")
)
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "forceinline": True}
_methods: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    A kernel fills arrays that its caller made. It allocates none, so it can do without
    reference counting, whose atomic operations would cost as much as a round's arithmetic.
    """
    default, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    try:
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = default


def method(function: Function) -> Function:
    """Let kernels call this method of a named tuple. Each class of tuple is compiled apart."""
    name = function.__name__

    @wraps(function)  # numba reads the parameters from the signature
    def own(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    if name not in _methods:
        _methods.add(name)
        overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_OPTIONS)(own)
    return function


def compiled_in(size: int) -> Size:
    """A size that is part of a kernel's argument types, so that the loops over it unroll.

    A tuple's length is part of its type; long ones compile slowly, hence two digits in base 32.
    """
    return ((),) * (size // 32), ((),) * (size % 32)


@kernel
def length(size: Size) -> int:
    return 32 * len(size[0]) + len(size[1])


def packed(values: ArrayLike) -> Floats:
    """The one layout that kernels are given: each other one would be compiled anew."""
    return np.require(values, np.float64, ["C", "W"])


@cache
def _announce() -> None:
    say("Compiling for this machine; later runs reuse the result.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("trs_cli"):
            _announce()

    def on_end(self, compilation: Any) -> None:
        """A listener must have this method."""


event.register("numba:compile", _Announcer())
