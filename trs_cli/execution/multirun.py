"""Hydra's `-m`: its sweeper splits the command into jobs, and its launcher may run them."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from trs_cli.config import hydra_keys, overrides
from trs_cli.config.axes import check_sweepable
from trs_cli.config.composer import Composer, as_refusals
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Refusal
from trs_cli.core.ranges import MAX_TRIALS
from trs_cli.execution.local import Local, Outcome, Outcomes
from trs_cli.store.folder import Folder


def plan_multirun(words: Sequence[str], composer: Composer) -> list[Plan]:
    """Hydra's basic launcher would run one job at a time; the executor runs them all at once."""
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
    composer: Composer
    words: list[str]
    jobs: list[list[Recipe]]
    time_limit: float | None

    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int | None) -> Outcomes:
        missing, home = {recipe.id for recipe in recipes}, Folder(folder.path.absolute())
        jobs = [[recipe for recipe in job if recipe.id in missing] for job in self.jobs]
        logs = str(home.path / ".multirun" / uuid.uuid4().hex[:8]).replace("'", r"\'")
        job, words = _Job(jobs, home, self.time_limit), [f"hydra.sweep.dir='{logs}'", *self.words]
        with as_refusals():
            batches = self.composer.hydra.multirun(self.composer.primary, job, words, False)
        for batch in batches:
            yield from (outcome for result in batch for outcome in result.return_value)


@dataclass(frozen=True)
class _Job:
    """Never raises: Hydra would show the first failure only."""

    jobs: list[list[Recipe]]
    folder: Folder
    time_limit: float | None

    def __call__(self, config: Any) -> list[Outcome]:
        recipes = self.jobs[HydraConfig.get().job.num]
        return Local(self.time_limit).run_one_by_one(recipes, self.folder) if recipes else []
