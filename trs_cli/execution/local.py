"""Running trials on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Protocol

from trs_cli.config.components import explain
from trs_cli.config.recipe import Recipe
from trs_cli.store.folder import Folder

Outcome = tuple[Recipe, str | None]  # with what went wrong, if anything did


class Executor(Protocol):
    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int) -> Iterator[Outcome]:
        """Store a trace of each trial, and yield each as it ends."""


class Local:
    """The kernels release the GIL, so threads suffice. A plug-in's thread drives a process."""

    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int) -> Iterator[Outcome]:
        # A debugger works in the main thread; but Ctrl-C waits there for a kernel to return.
        if min(workers, len(recipes)) == 1 and any(recipe.uses_plugins for recipe in recipes):
            yield from (attempt(recipe, folder) for recipe in recipes)
            return
        own, processes = threading.local(), ExitStack()

        def work(recipe: Recipe) -> Outcome:
            if not recipe.uses_plugins:
                return attempt(recipe, folder)
            if not hasattr(own, "process"):
                spawn = multiprocessing.get_context("spawn")
                own.process = processes.enter_context(ProcessPoolExecutor(1, spawn, follow_parent))
            try:
                return own.process.submit(attempt, recipe, folder).result()
            except BrokenExecutor:
                del own.process
                return recipe, "its process died"

        threads = ThreadPoolExecutor(workers)
        try:
            futures = [threads.submit(work, recipe) for recipe in recipes]
            yield from (future.result() for future in as_completed(futures))
            processes.close()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def attempt(recipe: Recipe, folder: Folder) -> Outcome:
    try:
        with folder.new_trace(recipe.id) as file:
            recipe.run(file)
    except (Exception, SystemExit) as error:
        return recipe, explain(error)
    return recipe, None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def follow_parent() -> None:
    """However the sweep ends, its workers end with it."""

    def wait_and_exit() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
