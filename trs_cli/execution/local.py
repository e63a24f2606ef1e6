"""Running trials on this machine."""

import gc
import os
import re
import sys
from bdb import BdbQuit
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from trs_cli.config.components import explain
from trs_cli.config.recipe import Recipe
from trs_cli.core import exits, ranges
from trs_cli.core.messages import Refusal
from trs_cli.execution.guardian import guarded
from trs_cli.execution.pool import Pool, usable_cores
from trs_cli.execution.running import run_trial
from trs_cli.execution.worker import Lost, Worker
from trs_cli.store.folder import Folder

Outcome = tuple[Recipe, str | None]  # a trial and its error message, if it failed
Outcomes = Generator[Outcome, None, None]
Submit = Callable[[Sequence[Recipe], Folder], Outcomes]  # stores traces, and yields as each ends
TimeLimit = Annotated[ranges.Number, Field(ge=0.01, le=10_000_000)] | None  # seconds

PROBE_TIMEOUT = 10  # seconds


@dataclass(frozen=True)
class Local:
    time_limit: TimeLimit = None

    def __post_init__(self) -> None:
        if self.time_limit and os.name != "posix":
            raise Refusal(f"executor.time_limit={self.time_limit:g}: needs Linux or macOS")

    @contextmanager
    def start(self, folder: Folder, workers: int | None, trials: int) -> Iterator[Submit]:
        """Get ready for up to so many trials, in any number of batches. Every executor has this."""
        with self._pools(workers or usable_cores()) as in_workers:

            def submit(recipes: Sequence[Recipe], folder: Folder) -> Outcomes:
                if self._uses_main_process(recipes, workers):
                    return _in_main_process(recipes, folder)
                return in_workers(recipes, folder)

            yield submit

    def run_one_by_one(self, recipes: Sequence[Recipe], folder: Folder) -> list[Outcome]:
        if os.name != "posix":
            return list(_in_main_process(recipes, folder))
        with self._pools(1) as in_workers:
            return list(in_workers(recipes, folder))

    def probe(
        self, check: Callable[[Recipe], Any], recipes: Sequence[Recipe], workers: int | None
    ) -> Iterator[Any]:
        """Yield `check(recipe)` for each trial, except where a plug-in dies or hangs in it."""
        plugins = [recipe for recipe in recipes if recipe.modules]
        if self._uses_main_process(plugins, workers):
            with guarded(), exits.caught():
                found = list(map(check, recipes))
            yield from found
            return
        yield from (check(recipe) for recipe in recipes if not recipe.modules)
        timeout = min(self.time_limit or PROBE_TIMEOUT, PROBE_TIMEOUT)
        spawn = partial(Worker, _has_openmp() and not _defined_in_main(plugins), timeout)
        with Pool(1, spawn) as pool, closing(pool.map(check, plugins)) as results:
            for _, result in results:
                if not isinstance(result, Lost):
                    yield result
                elif result.overdue:
                    return

    def _uses_main_process(self, recipes: Sequence[Recipe], workers: int | None) -> bool:
        """Whether to use no workers: for a debugger, or if none could run the trials."""
        main_only = workers == 1 or (_defined_in_main(recipes) and _has_openmp())
        plugins = any(recipe.modules for recipe in recipes)
        return os.name != "posix" or (main_only and plugins and not self.time_limit)

    @contextmanager
    def _pools(self, count: int) -> Iterator[Submit]:
        """Plug-ins get new interpreters, and built-in parts get forks."""
        with (
            Pool(count, partial(Worker, True, self.time_limit)) as interpreters,
            Pool(count, partial(Worker, False, self.time_limit)) as forks,
        ):

            def submit(recipes: Sequence[Recipe], folder: Folder) -> Outcomes:
                plugins = any(recipe.modules for recipe in recipes)
                fresh = (plugins or sys.platform != "linux") and not _defined_in_main(recipes)
                if not (fresh or plugins or self.time_limit or forks.has_workers):
                    _warm_up(recipes)
                pool = interpreters if fresh else forks
                with closing(pool.map(partial(attempt, folder), recipes)) as results:
                    for recipe, error in results:
                        if isinstance(error, Lost):
                            folder.discard(recipe.id, error.process)
                        yield recipe, None if error is None else str(error)

            yield submit


def _in_main_process(recipes: Sequence[Recipe], folder: Folder) -> Outcomes:
    with guarded():
        for recipe in recipes:
            with exits.caught():
                error = attempt(folder, recipe)
            yield recipe, error


def attempt(folder: Folder, recipe: Recipe, trace: bytes | None = None) -> str | None:
    """Run and store a trial, or store the given trace. Return an error message if that fails."""
    try:
        with folder.new_trace(recipe.id) as file:
            if trace is None:
                run_trial(recipe, file)
            else:
                file.write(trace)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, OSError) and error.filename == str(folder.trace_path(recipe.id)):
            return f"cannot write in {folder.traces}: {error.strerror}"
        return failure(error)
    finally:
        # A trial's parts point at each other, and hold large arrays in few objects. Beside a Dask
        # client there is none to free, and a Ctrl-C would be lost in the client's finalisers.
        if trace is None:
            gc.collect(0)
    return None


def failure(error: BaseException) -> str:
    """Return the message for a trial that raised this error. It is never blank."""
    if isinstance(error, BdbQuit):
        return "the debugger was left, or had no terminal; breakpoint() needs workers=1"
    return explain(error).strip() or f"it raised {type(error).__name__} with no message"


def _defined_in_main(recipes: Sequence[Recipe]) -> bool:
    """Whether a script or notebook defines a component, so that only a fork has it."""
    return any("__main__" in recipe.modules for recipe in recipes)


def _has_openmp() -> bool:
    """Whether OpenMP may be loaded. It hangs in a fork once its threads have run."""
    if sys.platform != "linux":
        return True
    return bool(re.search(rb"/lib[gi]?omp", Path("/proc/self/maps").read_bytes()))


def _warm_up(recipes: Sequence[Recipe]) -> None:
    """Play an episode with each option, so that the forks inherit its compiled code."""
    seen: set[tuple[str, str]] = set()
    for recipe in recipes:
        options = {(key, value) for key, value in recipe.settings.items() if isinstance(value, str)}
        if not options <= seen:
            seen |= options
            with suppress(Exception), recipe.build() as trial:  # its own run reports any error
                next(trial.blocks(1))
