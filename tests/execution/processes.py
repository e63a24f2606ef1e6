"""`trs` in a process of its own, for the price of a fork, and the processes that it leaves."""

import multiprocessing
import os
import pdb
import shlex
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import trs_cli.cli.run  # noqa: F401  (so that no fork has to import it)
from trs_cli.cli.main import main


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def stored(folder="outputs/single"):
    return len(list(Path(folder).glob("traces/*.parquet")))


def members(session):
    """The live processes of a session. Orphans stay in theirs."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


class Command:
    """Leads a session, as under a terminal. `prepare` runs first in the new process."""

    def __init__(self, line, typed="", prepare=lambda: None):
        self._files = [tempfile.TemporaryFile("w+") for _ in range(3)]  # noqa: SIM115
        self._files[0].write(typed)
        self._files[0].seek(0)
        fork = multiprocessing.get_context("fork")
        self._process = fork.Process(target=self._main, args=(line, prepare))
        self._process.start()
        self.pid = self._process.pid
        wait_for(lambda: os.getsid(self.pid) == self.pid)

    def _main(self, line, prepare):
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for number, file in enumerate(self._files):
            os.dup2(file.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(number, mode, 1) for number, mode in enumerate("rww")
        )
        sys.argv = ["trs", *shlex.split(line)]
        sys.breakpointhook = lambda: pdb.Pdb().set_trace(sys._getframe(1))  # not pytest's
        prepare()
        main()

    @property
    def running(self):
        return self._process.is_alive()

    def until(self, condition):
        wait_for(lambda: condition() or not self.running)
        assert self.running, self.finish().err
        return self

    def send(self, number):
        os.kill(self.pid, number)
        return self

    def finish(self, seconds=120):
        """Also insists that it leaves no process."""
        try:
            wait_for(lambda: not self.running, seconds)
            wait_for(lambda: not members(self.pid), 10)
        finally:
            for process in members(self.pid):
                process.kill()
        self.status = self._process.exitcode
        for file in self._files:
            file.seek(0)
        _, self.out, self.err = (file.read() for file in self._files)
        for file in self._files:
            file.close()
        return self
