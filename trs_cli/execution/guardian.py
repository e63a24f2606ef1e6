"""A second process that watches the main one while that runs plug-ins itself.

Python cannot report its own crash, nor react to Ctrl-C inside a C call. This file is also the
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

TIMEOUT = 2  # seconds between Ctrl-C and the end of a process that does not answer
ANSWER, FINISHED = b"a", b"z"  # neither is the number of a signal


@contextmanager
def guarded() -> Iterator[None]:
    """Watch this process during the block, unless it is interactive and so must not be killed."""
    if os.name != "posix" or hasattr(sys, "ps1") or threading.current_thread().name != "MainThread":
        yield
        return
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid())]
    with ExitStack() as undo:
        guardian = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
        undo.enter_context(guardian)
        assert guardian.stdin is not None
        pipe = guardian.stdin.fileno()
        os.set_blocking(pipe, False)
        undo.callback(os.write, pipe, FINISHED)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(pipe))  # passes on each signal
        usual = signal.signal(signal.SIGURG, lambda *_: os.write(pipe, ANSWER))
        undo.callback(signal.signal, signal.SIGURG, usual)
        yield


def _watch(process: int) -> None:
    asked = False
    while not asked or select.select([0], [], [], TIMEOUT)[0]:
        if (byte := os.read(0, 1)) == FINISHED:
            return
        if not byte:
            sys.exit(
                "\ntrs: the process died in a plug-in's trial. The same command goes on; "
                "without workers=1, such a trial fails alone."
            )
        if byte[0] == signal.SIGINT and not asked:
            os.kill(process, signal.SIGURG)
        asked = byte[0] == signal.SIGINT or (asked and byte != ANSWER)
    print("\nStopped. Finished trials stay; the same command goes on.", file=sys.stderr)
    os.kill(process, signal.SIGKILL)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
