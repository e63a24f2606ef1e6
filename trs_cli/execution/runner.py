"""Carrying out a plan: find what is stored, check the rest, run it, and keep the record."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tqdm import tqdm

from trs_cli.analysis.grouping import text, varying
from trs_cli.config import overrides
from trs_cli.config.grid import Plan
from trs_cli.config.recipe import Recipe
from trs_cli.core import fingerprint
from trs_cli.core.messages import Refusal, abridged, counted, listed, say
from trs_cli.execution import preflight
from trs_cli.execution.local import usable_cores
from trs_cli.store.folder import Folder, Record, read_traces
from trs_cli.store.trace import Trace

# Commands that differ in these alone ask for the same trials.
INCIDENTAL = ("workers", "executor", "dry_run", "block_size", "output_dir", "trace", "hydra")


@dataclass
class Run:
    """Making one changes nothing on disk."""

    plan: Plan
    words: Sequence[str]  # as typed after `trs run`

    def __post_init__(self) -> None:
        self.folder, self.recipes = Folder(self.plan.folder), self.plan.recipes
        self.keys = varying([recipe.settings for recipe in self.recipes])
        self.stored = self._read(self.recipes)
        self.missing = [recipe for recipe in self.recipes if recipe.id not in self.stored]
        preflight.check_trials(self.missing, self.plan.composer)

    def outline(self) -> str:
        axes = {
            key: dict.fromkeys(text(s.settings[key]) for s in self.recipes if key in s.settings)
            for key in self.keys
        }
        lines = [f"{key}: {abridged(list(values))}" for key, values in axes.items()]
        needed, free = map(preflight.in_words, preflight.disk_space(self.missing, self.folder))
        return "\n".join(
            [
                *lines,
                f"{counted(len(self.recipes), 'trial')}, {len(self.missing):,} still to run",
                f"About {needed} more in {self.folder.traces}; {free} is free",
            ]
        )

    def finish(self) -> list[Trace]:
        """All the plan's traces. Failed trials are refused together, once the rest have run."""
        labels = {recipe.id: self._label(recipe) for recipe in self.recipes}
        record = Record(shlex.join(["trs", "run", *self.words]), labels)
        self._set_aside(record)
        self.folder.write_record(self._name, record)
        errors = self._execute() if self.missing else {}
        self.folder.tidy()
        if errors:
            failures = {trial: error.splitlines()[-1] for trial, error in errors.items()}
            report = self._report(errors, labels)
            try:
                self.folder.write_record(self._name, replace(record, failures=failures))
            finally:  # the disk may be what failed
                raise Refusal(report)
        return list((self.stored | self._read(self.missing)).values())

    def _read(self, recipes: Sequence[Recipe]) -> dict[str, Trace]:
        """The traces that are whole and up to date."""
        there = set(self.folder.files())
        recipes = [
            recipe for recipe in recipes if there and self.folder.trace_path(recipe.id) in there
        ]
        traces = read_traces(self.folder.trace_path(recipe.id) for recipe in recipes)
        return {
            recipe.id: trace
            for recipe, trace in zip(recipes, traces, strict=True)
            if isinstance(trace, Trace)
            and (trace.id, trace.sources, trace.every) == (recipe.id, recipe.sources, recipe.every)
        }

    def _set_aside(self, record: Record) -> None:
        """Outdated traces, and those that only an earlier form of this command asked for."""
        records = {path.stem: other for path, other in self.folder.records().items() if other}
        dropped = set(records.pop(self._name, record).trials)
        dropped = dropped.difference(record.trials, *(other.trials for other in records.values()))
        fresh = self._read(self.missing)  # another run may have just stored them
        outdated = [recipe.id for recipe in self.missing if recipe.id not in fresh]
        if moved := sum(map(self.folder.set_aside, [*dropped, *outdated])):
            say(f"Moved {counted(moved, 'outdated or damaged trace')} to {self.folder.aside}.")

    def _execute(self) -> dict[str, str]:
        workers, errors = self.plan.options.workers or usable_cores(), {}
        outcomes = self.plan.executor.run(self.missing, self.folder, workers)
        progress = {"total": len(self.recipes), "initial": len(self.stored), "unit": "trial"}
        for recipe, error in tqdm(outcomes, mininterval=0.5, smoothing=0.1, **progress):  # type: ignore[call-overload]
            if error is not None:
                errors[recipe.id] = error
        return errors

    def _report(self, errors: dict[str, str], labels: dict[str, str]) -> str:
        trials: dict[str, list[str]] = {}
        for trial, label in labels.items():
            if trial in errors:
                trials.setdefault(errors[trial], []).append(label)
        parts = [
            f"{error}\nin {counted(len(failed), 'trial')}:\n{listed(failed, len(failed))}"
            for error, failed in trials.items()
        ]
        summary = f"{len(errors):,} of {counted(len(labels), 'trial')} failed"
        return "\n\n".join([summary, *parts, "The same command runs only what is missing."])

    def _label(self, recipe: Recipe) -> str:
        """The overrides that single the trial out: the sweep's axes, and what was typed."""
        keys = dict.fromkeys([*self.plan.given, *self.keys, "seed"])
        return " ".join(
            f"{key}={text(recipe.settings[key])}" for key in keys if key in recipe.settings
        )

    @property
    def _name(self) -> str:
        def matters(word: str) -> bool:
            key = overrides.parse(word).key_or_group
            return key.replace("/", ".").partition(".")[0] not in INCIDENTAL

        words = sorted(word.lstrip("+") for word in self.plan.words if matters(word))
        return fingerprint.of_value([words, self.plan.composer.name])
