"""Compiled code on disk: one file for each function and signature, in a folder for this source.

numba's own cache has an index without a lock, and notices a change in one source file only.
Here there is no index. A file appears whole or not at all, and one that is damaged or cannot be
written only costs another compilation.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from trs_cli.core import fingerprint
from trs_cli.core.fingerprint import PACKAGE

# Taken at import: a later edit of a file is not the code that runs.
SOURCE = fingerprint.of_bytes(b"".join(map(Path.read_bytes, sorted(PACKAGE.rglob("*.py")))))
FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("trs")) / "kernels" / SOURCE
CHECKSUM = hashlib.sha256().digest_size


def is_empty() -> bool:
    return not FOLDER.exists()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """For a function that is defined by `function`'s code and the given numba types."""

    def __init__(self, function: Any, *closed_over: Any) -> None:
        self._function, self._closed_over = function, closed_over

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            if path := self._path(signature, context):
                stored = path.read_bytes()
                if hashlib.sha256(code := stored[CHECKSUM:]).digest() == stored[:CHECKSUM]:
                    rtsys.initialize(context)  # `refresh` would load all of numba, and SciPy
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if path := self._path(signature, compiled.target_context):
            code, partial = serialize.dumps(compiled._reduce()), FOLDER / f".{uuid.uuid4().hex}"
            with suppress(OSError):
                FOLDER.mkdir(parents=True, exist_ok=True)
                try:
                    partial.write_bytes(hashlib.sha256(code).digest() + code)
                    partial.replace(path)
                finally:
                    partial.unlink(missing_ok=True)

    def _path(self, signature: Any, context: Any) -> Path | None:
        """None for a user's code, since what that depends on is unknown."""
        types = [*getattr(signature, "args", signature), *self._closed_over]
        modules = {self._function.__module__, *(m for kind in types for m in _homes(kind))}
        if not all(module.startswith("trs_cli.") for module in modules):
            return None
        machine = context.codegen().magic_tuple(), sys.version, numba.__version__
        key = repr([self._function.__qualname__, types, machine, numba.config.BOUNDSCHECK])
        digest = hashlib.sha256(f"{self._function.__module__}{key}".encode()).hexdigest()
        return FOLDER / f"{self._function.__name__}-{digest[:32]}"


def _homes(kind: Any) -> Iterator[str]:
    """The modules that define the named tuples in a type, and so their methods."""
    if isinstance(kind, numba.types.BaseNamedTuple):
        yield kind.instance_class.__module__
    if isinstance(kind, numba.types.BaseTuple):
        for part in kind:
            yield from _homes(part)
