"""An executor that starts with the first trial, and stays up for later batches."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from trs_cli.config.grid import Plan
from trs_cli.config.recipe import Recipe
from trs_cli.core.progress import progress
from trs_cli.execution.local import Submit
from trs_cli.store.folder import Folder


class Session(ExitStack):
    """A search runs many batches, and must not wait for new workers or jobs each time."""

    def __init__(self, plan: Plan, most_trials: int) -> None:
        super().__init__()
        self.plan, self._most_trials = plan, most_trials
        self._submit: Submit | None = None
        self.written: set[Path] = set()  # the traces of plug-ins' trials
        self.checked: set[tuple[Folder, str]] = set()  # the parts that have been played again

    def start(self, folder: Folder) -> Submit:
        if self._submit is None:
            executor, workers = self.plan.executor, self.plan.options.workers
            self._submit = self.enter_context(executor.start(folder, workers, self._most_trials))
        return self._submit

    def run(
        self, recipes: Sequence[Recipe], folder: Folder, stored: int = 0, quietly: bool = False
    ) -> dict[str, str]:
        """Store the trials' traces, and return the errors of those that failed, by id."""
        if not recipes:
            return {}
        self.written |= {folder.trace_path(recipe.id) for recipe in recipes if recipe.modules}
        with closing(self.start(folder)(recipes, folder)) as outcomes:
            shown = progress(outcomes, stored + len(recipes), stored, quietly=quietly)
            return {recipe.id: error for recipe, error in shown if error is not None}
