"""Hydra's `-m`: its sweeper splits the command into jobs, and its launcher may run them."""

import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from trs_cli.config import hydra_keys, overrides
from trs_cli.config.axes import check_sweepable
from trs_cli.config.composer import Composer, as_refusals
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.hydra_internals import BasicSweeper
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import GOES_ON, Refusal
from trs_cli.core.ranges import MAX_TRIALS
from trs_cli.execution.local import Local, Outcomes, Submit
from trs_cli.store.folder import Folder

# The folder is renamed first, so that a job that still runs cannot add to it.
_REMOVER = """
import os, shutil, sys
os.read(0, 1)
folder = sys.argv[1]
try:
    os.rename(folder, folder + "~")
    folder += "~"
finally:
    shutil.rmtree(folder, ignore_errors=True)
"""
# The lines that tell the cause, among the paths, logs and tracebacks in an error of submitit's.
_CAUSE = re.compile(r"^has not produced any output.*|^.*[Ee]rror: .+", re.MULTILINE)


def plan_multirun(words: Sequence[str], composer: Composer) -> list[Plan]:
    """Plan a `-m` command. Without a launcher plug-in, the executor runs all the jobs."""
    parsed, count = [overrides.parse(word) for word in words], 1
    for override in parsed:
        if override.is_sweep_override():
            check_sweepable(override.key_or_group)
            count *= len(overrides.values(override, composer))
    if count > MAX_TRIALS:
        raise Refusal(f"the multirun has {count:,} jobs; the limit is {MAX_TRIALS:,}")
    plans = Grid(composer).plans(words, BasicSweeper.split_arguments(parsed, None)[0])
    for_hydra = overrides.for_hydra(words, composer)
    with as_refusals():
        config = composer.hydra.compose_config(composer.primary, for_hydra, RunMode.MULTIRUN).hydra
    if not config.sweeper._target_.endswith(".BasicSweeper") or config.sweeper.params:
        raise Refusal("hydra/sweeper: list the values on the command line, or in a sweep's file")
    launched = not config.launcher._target_.endswith(".BasicLauncher")
    hydra_keys.check_words(words, multirun=True, launcher=launched)
    for plan in plans if launched else []:
        time_limit = getattr(plan.executor, "time_limit", None)
        plan.executor = Launcher(composer, for_hydra, plan.jobs, time_limit)
    return plans


@dataclass(frozen=True)
class Launcher:
    """An executor that hands the jobs to a Hydra launcher plug-in, such as submitit."""

    composer: Composer
    words: list[str]
    jobs: list[list[Recipe]]
    time_limit: float | None

    @contextmanager
    def start(self, folder: Folder, workers: int | None, trials: int) -> Iterator[Submit]:
        yield self._submit

    def _submit(self, recipes: Sequence[Recipe], folder: Folder) -> Outcomes:
        missing, home = {recipe.id: recipe for recipe in recipes}, Folder(folder.path.absolute())
        with _scratch(home.path / ".multirun") as scratch:
            for number, job in enumerate(self.jobs):
                job_trials = [recipe for recipe in job if recipe.id in missing]
                (scratch / f"{number}.pickle").write_bytes(pickle.dumps(job_trials))
            errors = self._launch(_Job(scratch, home, self.time_limit))
        yield from ((missing[trial], error) for trial, error in errors)

    def _launch(self, job: "_Job") -> list[tuple[str, str | None]]:
        logs = str(job.scratch).replace("'", r"\'")
        words = [f"hydra.sweep.dir='{logs}'", *self.words]
        try:
            with as_refusals():
                batches = self.composer.hydra.multirun(self.composer.primary, job, words, False)
        except Refusal:
            raise
        except Exception as error:  # each launcher has its own for a time-out or a lost job
            causes = _CAUSE.findall(str(error)) or str(error).splitlines()[:1] or [repr(error)]
            raise Refusal(
                f"hydra/launcher: a job did not finish: {causes[-1]}\n"
                f"If it ran out of time or memory, raise hydra.launcher's limits. {GOES_ON}"
            ) from None
        return [pair for batch in batches for result in batch for pair in result.return_value]


@dataclass(frozen=True)
class _Job:
    """The function that a launcher calls for each job.

    The launcher may store it anywhere, so it holds no settings. It returns the trials' errors,
    since Hydra would raise only the first.
    """

    scratch: Path
    folder: Folder
    time_limit: float | None

    def __call__(self, config: Any) -> list[tuple[str, str | None]]:
        recipes = pickle.loads((self.scratch / f"{HydraConfig.get().job.num}.pickle").read_bytes())
        outcomes = Local(self.time_limit).run_one_by_one(recipes, self.folder) if recipes else []
        return [(recipe.id, error) for recipe, error in outcomes]


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """Make a temporary folder that only its user can read, as settings may hold secrets.

    Another process removes it, so it is removed even if this one is killed.
    """
    parent.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(dir=parent)
    command = [sys.executable, "-I", "-S", "-c", _REMOVER, folder]
    remover = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        yield Path(folder)
    finally:
        remover.communicate(b".")
