"""Slow results that one command's worker processes compute once, and share through a folder."""

import atexit
import os
import pickle
import shutil
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from trs_cli.core import fingerprint

Result = TypeVar("Result")

VARIABLE = "TRS_SHARED_FOLDER"  # how a worker learns of its parent's folder
FOLDER = Path(os.environ.get(VARIABLE) or Path(tempfile.gettempdir(), f"trs-{uuid.uuid4().hex}"))


def once(key: object, compute: Callable[[], Result]) -> Result:
    """The result for this key. A process that wants it while another computes it waits."""
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    with (FOLDER / fingerprint.of_value(repr(key))).open("a+b") as file:
        if os.name == "posix":  # elsewhere there are no workers
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):  # it is new, or its writer died
            return pickle.load(file)
        file.truncate(0)
        pickle.dump(result := compute(), file)
        return result


def clear() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)


if VARIABLE not in os.environ:
    atexit.register(clear)
