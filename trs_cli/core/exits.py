"""Stopping a plug-in from ending its process with a status that looks like success."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

_exit = os._exit
C_EXIT = b"trs: a plug-in called exit() in C; without workers=1, such a trial fails alone.\n"


@contextmanager
def caught() -> Iterator[None]:
    """Turn `os._exit`, which nothing can catch, into SystemExit, and C's `exit` into a failure."""
    process, inside = os.getpid(), True

    def instead(status: int) -> NoReturn:
        if os.getpid() != process:  # a plug-in's own forks end this way
            _exit(status)
        raise SystemExit(f"os._exit({status}) was called")

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # type: ignore[untyped-decorator]
    def fail(argument: object) -> None:
        if inside and os.getpid() == process:
            os.write(2, C_EXIT)
            _exit(1)

    with ExitStack() as undo:
        undo.callback(setattr, os, "_exit", os._exit)
        os._exit = instead
        if os.name == "posix":  # finalising its handle calls the handler, and removes it
            c, handle = ctypes.CDLL(None), ctypes.c_void_p(id(fail))
            c.__cxa_atexit(fail, None, handle)
            undo.callback(c.__cxa_finalize, handle)
        try:
            yield
        finally:
            inside = False
