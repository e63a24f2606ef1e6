"""A sweep that knows what its undisturbed run gives."""

import os
import shutil
import sys
import time
from pathlib import Path

from tests.execution.processes import Command


class Sweep:
    """With a `cache`, each run is a new interpreter with that compile cache. Without, it is a fork
    of this process, and spends its time on the sweep rather than on imports.
    """

    def __init__(self, words, cache=None, folder="out"):
        self.words, self.cache, self.folder = words, cache, Path(folder)
        began = time.monotonic()
        calm = self.start().finish(600)
        self.seconds = time.monotonic() - began
        assert calm.status == 0, calm.err
        self._calm = calm.out, self._traces()
        self.checks = 0
        shutil.rmtree(self.folder)

    def start(self, words=""):
        def new_interpreter():
            command = [sys.executable, "-m", "trs_cli", *sys.argv[1:]]
            os.execve(sys.executable, command, os.environ | {"NUMBA_CACHE_DIR": str(self.cache)})

        line = f"run {self.words} workers=2 output_dir={self.folder} {words}"
        return Command(line, prepare=new_interpreter) if self.cache else Command(line)

    def check(self, run):
        """That a run ended as the calm one did. The next starts from nothing."""
        assert run.status == 0, run.err
        assert (run.out, self._traces()) == self._calm, f"other results\n{run.out}\n{run.err}"
        assert not (self.folder / "aside").exists(), "a damaged trace was in sight"
        self.checks += 1
        shutil.rmtree(self.folder)

    def finish(self):
        self.check(self.start().finish(600))

    def _traces(self):
        """Half-written files would be among them."""
        return {file.name: file.read_bytes() for file in (self.folder / "traces").iterdir()}
