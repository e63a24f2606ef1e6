"""A metric as a function of some settings, measured on seeds that no reported table uses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from hydra.core.override_parser.types import Quote, QuotedString

from trs_cli.analysis.keys import text
from trs_cli.analysis.view import series_of
from trs_cli.config import overrides
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.keys import Settings
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Refusal, say, suggestion
from trs_cli.execution.runner import Run
from trs_cli.search.spans import Span
from trs_cli.store.collection import TUNING
from trs_cli.store.metrics import METRICS
from trs_cli.store.trace import Trace

FIRST_SEED = 1_000_000  # above any seed of a sweep's range(N)


class Tried(NamedTuple):
    """A point of the search, which has a value for each tuned key, with its score."""

    point: Settings
    score: float  # the metric's mean over its trials; NaN if it failed
    traces: list[Trace]
    failure: str = ""


class Objective:
    """Scores settings. Trials are stored as usual, so a repeated search runs only new ones."""

    def __init__(
        self, grid: Grid, spans: Sequence[Span], words: Sequence[str], metric: str, seeds: int
    ) -> None:
        self.grid, self.metric, self.tried, self.ran = grid, metric, list[Tried](), 0
        self.seeds = range(FIRST_SEED, FIRST_SEED + seeds)
        self.words = [word for word in words if _key(word) not in ("seed", "sweep.seed")]
        if len(self.words) < len(words):
            say("Tuning has seeds of its own, and leaves yours for the results that you report.")
        options = [span for span in spans if grid.decides_keys(span.key)]
        self._option_axes = [f"sweep.{s.key}=[{','.join(map(_typed, s.values))}]" for s in options]
        self._own_rows: list[str] = []
        self.other_rows: list[str] = []  # overrides that select the table rows not used in tuning
        numbers = {span.key: span for span in spans if span not in options}

        lowest = self._every_option({key: span.at(0) for key, span in numbers.items()})
        if lowest.options.dry_run:
            raise Refusal("dry_run=true: trs tune chooses each trial by the results so far")
        home = lowest.folder if lowest.options.output_dir else lowest.folder.parent
        self.folder = home / TUNING
        stored: dict[str, Any] = {k: v for r in lowest.recipes for k, v in r.settings.items()}
        if unused := [span.key for span in spans if span.key not in stored]:
            raise Refusal(f"{unused[0]}: changes no result here, so there is nothing to tune")
        self.spans = [replace(s, whole=s.whole or type(stored[s.key]) is int) for s in spans]
        highest = self._every_option({s.key: s.at(1) for s in self.spans if s.key in numbers})
        same = [r.id for r in highest.recipes] == [r.id for r in lowest.recipes]
        if len(spans) == len(numbers) == 1 and same:
            raise Refusal(f"{spans[0].key}: both ends of its range give the same trials here")
        self._hold_out(lowest.recipes, [span.key for span in spans])

    def applicable(self, point: Settings) -> Settings:
        """Drop from a point the keys that its chosen options do not have."""
        if not self._option_axes:
            return point
        options = {key: value for key, value in point.items() if self.grid.decides_keys(key)}
        taken = self.grid.taken(self._words(options), list(point))
        return {key: value for key, value in point.items() if key in taken}

    def measure(self, points: Sequence[Settings]) -> list[Tried]:
        """Score the points, running their trials together. One may fail alone."""
        try:
            found = self._run(points)
        except Refusal as refusal:  # some point cannot even start
            if len(points) > 1:
                return [tried for point in points for tried in self.measure([point])]
            found = [Tried(points[0], math.nan, [], str(refusal))]
        for tried in found:
            self.tried.append(tried)
            outcome = "failed" if tried.failure else f"{self.metric} {tried.score:.4g}"
            say(f"{len(self.tried):>3}. {' '.join(as_words(tried.point))}: {outcome}")
        return found

    def _run(self, points: Sequence[Settings]) -> list[Tried]:
        plans = [self.grid.plan(self._words(point)) for point in points]
        recipes = {recipe.id: recipe for plan in plans for recipe in plan.recipes}
        words = [word for plan in plans for word in plan.words]  # they name the run's record
        whole = replace(plans[0], words=words, folder=self.folder, jobs=[list(recipes.values())])
        run = Run(whole, self._words(points[0]))
        for plan in plans:
            if not {recipe.id for recipe in plan.recipes} & {recipe.id for recipe in run.recipes}:
                recipe, unfit = next(pair for pair in run.left_out if pair[0] in plan.recipes)
                raise unfit.refusal(recipe, self.grid.composer)
        traces, errors = run.attempt(quietly=True)
        self.ran += len(run.missing) - len(errors)
        if traces and self.metric not in (known := [*METRICS, *series_of(traces)]):
            raise Refusal(f"{self.metric}: no such metric here; {suggestion(self.metric, known)}")
        stored, found = {trace.id: trace for trace in traces}, []
        for point, plan in zip(points, plans, strict=True):
            own = [stored[recipe.id] for recipe in plan.recipes if recipe.id in stored]
            failure = next((errors[r.id] for r in plan.recipes if r.id in errors), "")
            score = math.nan if failure else fmean(trace.metric(self.metric) for trace in own)
            if math.isnan(score):
                failure = failure or f"{self.metric} is undefined"
            found.append(Tried(point, score, own, failure))
        return found

    def _hold_out(self, recipes: Sequence[Recipe], tuned: Sequence[str]) -> None:
        """Tune on the first third of a table, since new seeds would replay its rows."""
        worlds = {recipe.parts["environment"]: recipe.settings["episodes"] for recipe in recipes}
        tables = [part for part in worlds if hasattr(part.factory, "rows_in_order")]
        ranges = [part.make().rows_in_order(worlds[part]) for part in tables]
        if not (played := min(filter(None, ranges), key=len, default=None)):
            return
        if (third := len(played) // 3) == 0 or "episodes" in tuned:
            raise Refusal(
                "a table is tuned on the first third of its rows, so it needs 3 or more, "
                "and episodes cannot be tuned"
            )
        self._own_rows = [f"episodes={third}"]
        self.other_rows = [f"environment.skip={played[third]}"]
        if any(_key(word) == "episodes" for word in self.words):
            self.other_rows.append(f"episodes={min(worlds.values()) - third}")
        say(f"Tuning plays the first {third:,} rows, and leaves the rest for your results.")

    def _words(self, point: Settings) -> list[str]:
        seeds = f"sweep.seed=range({self.seeds.start},{self.seeds.stop})"
        return [*self.words, *self._own_rows, *as_words(point), seeds]

    def _every_option(self, point: Settings) -> Plan:
        return self.grid.plan([*self._words(point), *self._option_axes])


def as_words(point: Settings) -> list[str]:
    return [f"{key}={_typed(value)}" for key, value in point.items()]


def _typed(value: Any) -> str:
    bare = not isinstance(value, str) or value.replace(".", "_").isidentifier()
    return text(value) if bare else QuotedString(value, Quote.single).with_quotes()


def _key(word: str) -> str:
    return overrides.parse(word).key_or_group
