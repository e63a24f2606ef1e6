"""A process that runs one call at a time, and can die or be stopped without harm to any other.

The operating system enforces its time limit and its end, so both hold inside a C call too.
"""

import gc
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any

from numba.core import event

GRACE = 5  # seconds for a plug-in's exit handlers
THREAD_POOLS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")  # one core a worker
_START = (
    f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve(int(sys.argv[1]))"
)


@dataclass(frozen=True)
class Lost:
    """In place of the result of a call that ended with its process."""

    process: int
    status: int
    time_limit: float | None

    @property
    def overdue(self) -> bool:
        return self.time_limit is not None and self.status == -signal.SIGALRM

    def __str__(self) -> str:
        if self.overdue:
            return f"it ran longer than executor.time_limit={self.time_limit:g} seconds"
        if self.status < 0:
            return f"its process died ({signal.strsignal(-self.status)})"
        return f"its process died (exit status {self.status})"


class Worker:
    """A fork has all that this process has loaded. A fresh interpreter starts a second later, but
    is safe for libraries with threads or devices of their own. Neither runs `__main__` again.
    """

    def __init__(self, fresh: bool, time_limit: float | None) -> None:
        self.time_limit = time_limit
        self.channel, theirs = Pipe()
        watched, self._lifeline = Pipe(duplex=False)
        with theirs, watched:
            self._process = _interpreter(theirs, watched) if fresh else _Fork(theirs, self._hang_up)
            _kill_at_hang_up(watched, self._process.pid)

    @property
    def alive(self) -> bool:
        return not self.channel.closed

    def begin(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(ConnectionError):  # `result` tells of its death
            self.channel.send((function, arguments, self.time_limit))

    def result(self) -> Any:
        try:
            return self.channel.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            self.kill()
            return Lost(self._process.pid, status, self.time_limit)

    def dismiss(self) -> None:
        """Let it end by itself. `result` waits for that."""
        with suppress(ConnectionError):
            self.channel.send(None)

    def kill(self) -> None:
        """With all the processes that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._hang_up()

    def _hang_up(self) -> None:
        self.channel.close()
        self._lifeline.close()


def serve(descriptor: int) -> None:
    """The worker's side."""
    channel = Connection(os.dup(descriptor))
    os.close(descriptor)
    os.register_at_fork(after_in_child=channel.close)  # its closing must tell of our death
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGIO, lambda *_: os.killpg(0, signal.SIGKILL))
    event.register("numba:compiler_lock", _Pause())
    with suppress(EOFError, ConnectionError):
        while call := channel.recv():
            function, arguments, time_limit = call
            signal.setitimer(signal.ITIMER_REAL, time_limit or 0)
            result = function(*arguments)
            signal.setitimer(signal.ITIMER_REAL, 0)
            _flush()
            channel.send(result)
    signal.alarm(GRACE)


class _Pause(event.Listener):  # type: ignore[misc]
    """Stops the clock while numba compiles: under a short limit that would never be done."""

    def __init__(self) -> None:
        self._left: list[float] = []

    def on_start(self, compilation: Any) -> None:
        self._left.append(signal.setitimer(signal.ITIMER_REAL, 0)[0])

    def on_end(self, compilation: Any) -> None:
        signal.setitimer(signal.ITIMER_REAL, self._left.pop())


def _interpreter(channel: Connection, lifeline: Connection) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-c", _START, str(channel.fileno()), *map(str, sys.path)],
        stdin=subprocess.DEVNULL,
        pass_fds=(channel.fileno(), lifeline.fileno()),
        env=dict.fromkeys(THREAD_POOLS, "1") | dict(os.environ),
        process_group=0,
    )


class _Fork:
    """As much of a `subprocess.Popen` as a worker needs."""

    def __init__(self, channel: Connection, close_our_ends: Callable[[], None]) -> None:
        _flush()
        self._status: int | None = None
        # Ctrl-C must not send the fork back into its parent's code.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            if (pid := os.fork()) == 0:
                try:
                    gc.freeze()  # the parent's garbage is the parent's to finalise
                    close_our_ends()
                    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                    serve(channel.fileno())
                except BaseException:
                    traceback.print_exc()
                finally:
                    os._exit(1)
            self.pid = pid
            os.setpgid(pid, pid)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def wait(self) -> int:
        if self._status is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._status


def _kill_at_hang_up(lifeline: Connection, group: int) -> None:
    """However this process ends, its end of the pipe closes, and the group gets a signal."""
    import fcntl  # which Windows lacks

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -group)
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)  # in place of SIGIO
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # closed, or None
            stream.flush()
