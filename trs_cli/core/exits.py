"""Keeping a plug-in's code from ending the process that it runs in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


@contextmanager
def caught() -> Iterator[None]:
    """Turn `os._exit`, which nothing can catch, into SystemExit."""
    real, process = os._exit, os.getpid()

    def instead(status: int) -> NoReturn:
        if os.getpid() != process:  # a plug-in's own forks end this way
            real(status)
        raise SystemExit(f"os._exit({status}) was called")

    os._exit = instead
    try:
        yield
    finally:
        os._exit = real
