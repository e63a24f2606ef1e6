"""A process that runs one call at a time, and can die or be stopped without harm to any other.

The operating system enforces its time limit and kills it with its parent, even inside a C call.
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
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any

from trs_cli.core import sharing

EXIT_TIMEOUT = 5  # seconds for a plug-in's exit handlers
THREAD_POOLS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")  # one core a worker
_START = (
    f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve(int(sys.argv[1]))"
)


@dataclass(frozen=True)
class Lost:
    """What a call returns in place of its result if its process died."""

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
    """A worker process: a new interpreter if `fresh`, or else a fork.

    A fork has all that this process has loaded. A new interpreter starts a second later, but is
    safe for libraries with threads or devices of their own. Neither runs `__main__` again.
    """

    def __init__(self, fresh: bool, time_limit: float | None) -> None:
        self.time_limit = time_limit
        self.channel, theirs = Pipe()
        watched, self._parent_pipe = Pipe(duplex=False)
        with theirs, watched:
            self._process = _interpreter(theirs, watched) if fresh else _Fork(theirs, self._close)
            _kill_when_closed(watched, self._process.pid)

    @property
    def alive(self) -> bool:
        return not self.channel.closed

    def begin(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(ConnectionError):  # `result` reports a dead worker
            self.channel.send((function, arguments, self.time_limit))

    def result(self) -> Any:
        try:
            return self.channel.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            self.kill()
            return Lost(self._process.pid, status, self.time_limit)

    def ask_to_exit(self) -> None:
        """Tell the worker to exit normally. `result` then waits until it has."""
        with suppress(ConnectionError):
            self.channel.send(None)

    def kill(self) -> None:
        """Kill the worker and all the processes that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._close()

    def _close(self) -> None:
        self.channel.close()
        self._parent_pipe.close()


def serve(descriptor: int) -> None:
    """The worker's main loop: receive a call, run it, and send back its result."""
    channel = Connection(os.dup(descriptor))
    os.close(descriptor)
    os.register_at_fork(after_in_child=channel.close)  # so that it closes when we die
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGIO, lambda *_: os.killpg(0, signal.SIGKILL))
    with suppress(EOFError, ConnectionError):
        while call := channel.recv():
            function, arguments, time_limit = call
            if time_limit:
                import_module("trs_cli.execution.compile_pause")  # only then, as it loads numba
            signal.setitimer(signal.ITIMER_REAL, time_limit or 0)
            result = function(*arguments)
            signal.setitimer(signal.ITIMER_REAL, 0)
            _flush()
            channel.send(result)
    signal.alarm(EXIT_TIMEOUT)


def _interpreter(channel: Connection, parent_pipe: Connection) -> "subprocess.Popen[bytes]":
    shared = {sharing.VARIABLE: str(sharing.FOLDER)}
    return subprocess.Popen(
        [sys.executable, "-c", _START, str(channel.fileno()), *map(str, sys.path)],
        stdin=subprocess.DEVNULL,
        pass_fds=(channel.fileno(), parent_pipe.fileno()),
        env=dict.fromkeys(THREAD_POOLS, "1") | dict(os.environ) | shared,
        process_group=0,
    )


class _Fork:
    """A forked worker, with the `pid` and `wait` of a `subprocess.Popen`."""

    def __init__(self, channel: Connection, close_our_ends: Callable[[], None]) -> None:
        _flush()
        self._status: int | None = None
        # Ctrl-C must not send the fork back into its parent's code.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            if (pid := os.fork()) == 0:
                try:
                    gc.freeze()  # do not finalise the parent's garbage here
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


def _kill_when_closed(parent_pipe: Connection, group: int) -> None:
    """Have the system kill a process group when our end of the pipe closes, as at exit."""
    import fcntl  # which Windows lacks

    fcntl.fcntl(parent_pipe, fcntl.F_SETOWN, -group)
    if sys.platform == "linux":
        fcntl.fcntl(parent_pipe, fcntl.F_SETSIG, signal.SIGKILL)  # in place of SIGIO
    fcntl.fcntl(parent_pipe, fcntl.F_SETFL, os.O_ASYNC)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # closed, or None
            stream.flush()
