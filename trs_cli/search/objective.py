"""A metric as a function of some settings, measured on seeds that no reported table uses."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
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
from trs_cli.store.metrics import METRICS, OF_THE_LIMIT, definition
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
        self.sign = -1 if definition(metric).higher_is_better else 1
        self.seeds = range(FIRST_SEED, FIRST_SEED + seeds)
        self.words = [word for word in words if key_of(word) not in ("seed", "sweep.seed")]
        options = [span for span in spans if grid.decides_keys(span.key)]
        self._option_axes = [f"sweep.{s.key}=[{','.join(map(_typed, s.values))}]" for s in options]
        self._own_rows: list[str] = []
        self.other_rows: list[str] = []  # overrides that select the table rows not used in tuning

        lowest = self._at_end(0, spans, {})
        if lowest.options.dry_run:
            raise Refusal("dry_run=true: a search chooses each trial by the results so far")
        home = lowest.folder if lowest.options.output_dir else lowest.folder.parent
        self.folder = home / TUNING
        self.spans = self.checked(spans, {})
        self._hold_out(lowest.recipes, [span.key for span in spans])

    def checked(self, spans: Sequence[Span], fixed: Settings) -> list[Span]:
        """Refuse a span that has no effect or a bad end, and mark those of whole numbers."""
        lowest = self._at_end(0, spans, fixed)
        stored: dict[str, Any] = {k: v for r in lowest.recipes for k, v in r.settings.items()}
        if unused := [span.key for span in spans if span.key not in stored]:
            raise Refusal(f"{unused[0]}: changes no result here, so there is nothing to tune")
        spans = [replace(s, whole=s.whole or type(stored[s.key]) is int) for s in spans]
        same = [r.id for r in self._at_end(1, spans, fixed).recipes] == [
            r.id for r in lowest.recipes
        ]
        if len(spans) == 1 and same and not self.grid.decides_keys(spans[0].key):
            raise Refusal(f"{spans[0].key}: both ends of its range give the same trials here")
        return spans

    def applicable(self, point: Settings) -> Settings:
        """Drop from a point the keys that its chosen options do not have, or do not use."""
        if point.get("teacher.schedule") == "constant":
            point = {key: value for key, value in point.items() if key != "teacher.duty"}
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
        self.tried += found
        return found

    def on_more_seeds(self, factor: int) -> "Objective":
        """The same objective on `factor` times as many seeds, with nothing tried yet."""
        other = copy(self)
        other.seeds, other.tried = range(FIRST_SEED, FIRST_SEED + factor * len(self.seeds)), []
        return other

    def best(self, tried: Iterable[Tried]) -> list[Tried]:
        """Those that did not fail, the best first."""
        return sorted((t for t in tried if not t.failure), key=lambda t: self.sign * t.score)

    def _run(self, points: Sequence[Settings]) -> list[Tried]:
        plans = [self.grid.plan(self._words(point)) for point in points]
        recipes = {recipe.id: recipe for plan in plans for recipe in plan.recipes}
        words = [word for plan in plans for word in plan.words]  # they name the run's record
        whole = replace(plans[0], words=words, folder=self.folder, jobs=[list(recipes.values())])
        run = Run(whole, self._words(points[0]))
        traces, errors = run.attempt(quietly=True) if run.recipes else ([], {})
        self.ran += len(run.missing) - len(errors)
        if traces and self.metric not in (known := [*METRICS, *series_of(traces)]):
            raise Refusal(f"{self.metric}: no such metric here; {suggestion(self.metric, known)}")
        stored, found = {trace.id: trace for trace in traces}, []
        unfit = {recipe.id: why.reason for recipe, why in run.left_out}
        for point, plan in zip(points, plans, strict=True):
            own = [stored[recipe.id] for recipe in plan.recipes if recipe.id in stored]
            faults = errors if own else errors | unfit
            failure = next((faults[r.id] for r in plan.recipes if r.id in faults), "")
            score = math.nan if failure else fmean(trace.metric(self.metric) for trace in own)
            if math.isnan(score):
                cure = "; add limit=true" * (self.metric in OF_THE_LIMIT)
                failure = failure or f"{self.metric} is undefined{cure}"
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
        if any(key_of(word) == "episodes" for word in self.words):
            self.other_rows.append(f"episodes={min(worlds.values()) - third}")
        say(f"Tuning plays the first {third:,} rows, and leaves the rest for your results.")

    def _words(self, point: Settings) -> list[str]:
        seeds = f"sweep.seed=range({self.seeds.start},{self.seeds.stop})"
        return [*self.words, *self._own_rows, *as_words(point), seeds]

    def _at_end(self, end: int, spans: Sequence[Span], fixed: Settings) -> Plan:
        """The trials of every option, with each other span at its lower (0) or upper (1) end."""
        point = {span.key: span.at(end) for span in spans if not self.grid.decides_keys(span.key)}
        return self.grid.plan([*self._words(fixed | point), *self._option_axes])


def as_words(point: Settings) -> list[str]:
    return [f"{key}={_typed(value)}" for key, value in point.items()]


def _typed(value: Any) -> str:
    bare = not isinstance(value, str) or value.replace(".", "_").isidentifier()
    return text(value) if bare else QuotedString(value, Quote.single).with_quotes()


def key_of(word: str) -> str:
    return overrides.parse(word).key_or_group
