"""A metric as a function of some settings, measured on seeds that no reported table uses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from hydra.core.override_parser.types import Quote, QuotedString

from trs_cli.analysis.keys import text
from trs_cli.config import overrides
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.keys import Settings
from trs_cli.config.spans import Span
from trs_cli.core.messages import Refusal, say
from trs_cli.execution.runner import Run
from trs_cli.store.collection import TUNING
from trs_cli.store.trace import Trace

FIRST_SEED = 1_000_000  # a sweep's range(N) stops short of it


class Tried(NamedTuple):
    point: Settings
    score: float  # the metric's mean over its trials
    traces: list[Trace]


class Objective:
    """Its trials are stored like any others, so a search that is repeated runs only what is new."""

    def __init__(
        self, grid: Grid, spans: Sequence[Span], words: Sequence[str], metric: str, seeds: int
    ) -> None:
        self.grid, self.metric, self.tried, self.ran = grid, metric, list[Tried](), 0
        self.seeds = range(FIRST_SEED, FIRST_SEED + seeds)
        self.words = [word for word in words if _key(word) not in ("seed", "sweep.seed")]
        if len(self.words) < len(words):
            say("Tuning has seeds of its own, and leaves yours for the results that you report.")
        lowest = self._plan({span.key: span.at(0) for span in spans})
        if lowest.options.dry_run:
            raise Refusal("dry_run=true: trs tune chooses each trial by the results so far")
        home = lowest.folder if lowest.options.output_dir else lowest.folder.parent
        self.folder = home / TUNING
        stored: dict[str, Any] = {k: v for r in lowest.recipes for k, v in r.settings.items()}
        if unused := [span.key for span in spans if span.key not in stored]:
            raise Refusal(f"{unused[0]}: changes no result here, so there is nothing to tune")
        self.spans = [replace(s, whole=s.whole or type(stored[s.key]) is int) for s in spans]
        highest = self._plan({span.key: span.at(1) for span in self.spans})
        if len(spans) == 1 and [r.id for r in highest.recipes] == [r.id for r in lowest.recipes]:
            raise Refusal(f"{spans[0].key}: both ends of its range give the same trials here")

    def measure(self, points: Sequence[Settings]) -> list[Tried]:
        """All their trials run together."""
        plans = [self._plan(point) for point in points]
        recipes = {recipe.id: recipe for plan in plans for recipe in plan.recipes}
        words = [word for plan in plans for word in plan.words]  # they name the run's record
        whole = replace(plans[0], words=words, folder=self.folder, jobs=[list(recipes.values())])
        run = Run(whole, self._words(points[0]))
        for plan in plans:
            if not {recipe.id for recipe in plan.recipes} & {recipe.id for recipe in run.recipes}:
                recipe, unfit = next(pair for pair in run.left_out if pair[0] in plan.recipes)
                raise unfit.refusal(recipe, self.grid.composer)
        stored = {trace.id: trace for trace in run.finish(quietly=True)}
        self.ran += len(run.missing)
        for point, plan in zip(points, plans, strict=True):
            traces = [stored[recipe.id] for recipe in plan.recipes if recipe.id in stored]
            score = fmean(trace.metrics[self.metric] for trace in traces)
            if math.isnan(score):
                raise Refusal(f"{self.metric} is undefined at {' '.join(as_words(point))}")
            self.tried.append(Tried(point, score, traces))
            say(f"{len(self.tried):>3}. {' '.join(as_words(point))}: {self.metric} {score:.4g}")
        return self.tried[-len(points) :]

    def _words(self, point: Settings) -> list[str]:
        seeds = f"sweep.seed=range({self.seeds.start},{self.seeds.stop})"
        return [*self.words, *as_words(point), seeds]

    def _plan(self, point: Settings) -> Plan:
        return self.grid.plan(self._words(point))


def as_words(point: Settings) -> list[str]:
    def typed(value: Any) -> str:
        bare = not isinstance(value, str) or value.replace(".", "_").isidentifier()
        return text(value) if bare else QuotedString(value, Quote.single).with_quotes()

    return [f"{key}={typed(value)}" for key, value in point.items()]


def _key(word: str) -> str:
    return overrides.parse(word).key_or_group
