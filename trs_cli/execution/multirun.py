"""Hydra's `-m`: its sweeper splits the command into jobs, and its launcher may run them."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from trs_cli.config import overrides
from trs_cli.config.composer import Composer, as_refusals
from trs_cli.config.grid import Grid, Plan, check_sweepable
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Refusal
from trs_cli.core.ranges import MAX_TRIALS
from trs_cli.execution.local import Outcome, attempt
from trs_cli.store.folder import Folder


def plan_multirun(words: Sequence[str], composer: Composer) -> Plan:
    """Hydra's basic launcher would run one job at a time; the executor runs them all at once."""
    parsed, count = [overrides.parse(word) for word in words], 1
    for override in parsed:
        if override.is_sweep_override():
            check_sweepable(override.key_or_group)
            count *= len(overrides.values(override, composer))
    if count > MAX_TRIALS:
        raise Refusal(f"the multirun has {count:,} jobs; the limit is {MAX_TRIALS:,}")
    jobs = BasicSweeper.split_arguments(parsed, None)[0]
    plan = Grid(composer).plan(words, jobs)
    for_hydra = overrides.for_hydra(words)
    with as_refusals():
        config = composer.hydra.compose_config("config", for_hydra, RunMode.MULTIRUN).hydra
    if not config.sweeper._target_.endswith(".BasicSweeper") or config.sweeper.params:
        raise Refusal("hydra/sweeper: list the values on the command line, or in a sweep's file")
    if not config.launcher._target_.endswith(".BasicLauncher"):
        plan.executor = Launcher(composer, for_hydra, plan.jobs)
    return plan


@dataclass(frozen=True)
class Launcher:
    composer: Composer
    words: list[str]
    jobs: list[list[Recipe]]

    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int) -> Iterator[Outcome]:
        missing, home = {recipe.id for recipe in recipes}, Folder(folder.path.absolute())
        job = _Job([[recipe for recipe in job if recipe.id in missing] for job in self.jobs], home)
        logs = str(home.path / ".multirun" / uuid.uuid4().hex[:8]).replace("'", r"\'")
        words = [f"hydra.sweep.dir='{logs}'", *self.words]
        with as_refusals():
            batches = self.composer.hydra.multirun("config", job, words, False)
        for batch in batches:
            yield from (outcome for result in batch for outcome in result.return_value)


@dataclass(frozen=True)
class _Job:
    """Never raises: Hydra would show the first failure only."""

    jobs: list[list[Recipe]]
    folder: Folder

    def __call__(self, config: Any) -> list[Outcome]:
        return [attempt(recipe, self.folder) for recipe in self.jobs[HydraConfig.get().job.num]]
