"""Watching from outside over a main process that runs plug-ins itself.

Python cannot report its own crash, nor heed Ctrl-C inside a C call. This file is also the
watching program, and so imports only the standard library.
"""

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

PATIENCE = 2  # seconds between Ctrl-C and the end of a process that does not answer
ANSWER, FAREWELL = b"a", b"z"  # neither is the number of a signal


@contextmanager
def guarded() -> Iterator[None]:
    """An interactive session is left alone: it holds more than a sweep."""
    if os.name != "posix" or hasattr(sys, "ps1") or threading.current_thread().name != "MainThread":
        yield
        return
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid())]
    with ExitStack() as undo:
        guardian = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
        undo.enter_context(guardian)
        assert guardian.stdin is not None
        line = guardian.stdin.fileno()
        os.set_blocking(line, False)
        undo.callback(os.write, line, FAREWELL)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(line))  # it hears of each signal
        usual = signal.signal(signal.SIGURG, lambda *_: os.write(line, ANSWER))
        undo.callback(signal.signal, signal.SIGURG, usual)
        yield


def _watch(process: int) -> None:
    asked = False
    while not asked or select.select([0], [], [], PATIENCE)[0]:
        if (news := os.read(0, 1)) == FAREWELL:
            return
        if not news:
            sys.exit(
                "\ntrs: the process died in a plug-in's trial. The same command goes on; "
                "without workers=1, such a trial fails alone."
            )
        if news[0] == signal.SIGINT and not asked:
            os.kill(process, signal.SIGURG)
        asked = news[0] == signal.SIGINT or (asked and news != ANSWER)
    print("\nStopped. Finished trials stay; the same command goes on.", file=sys.stderr)
    os.kill(process, signal.SIGKILL)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
