"""Two searches: for the best settings, and for the least value that reaches a goal."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from trs_cli.config.keys import Settings
from trs_cli.config.spans import Span
from trs_cli.core.messages import Refusal
from trs_cli.execution.objective import Tried

Measure = Callable[[Sequence[Settings]], list[Tried]]

AT_ONCE = 4  # not the number of workers, on which the answer must not depend
EDGE, CLEARLY = 0.05, 0.05  # shares of a range, and of the best score
PRECISION = 0.01  # of a bisection, as a share of its answer
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


@dataclass(frozen=True)
class Goal:
    metric: str
    relation: str
    bound: float

    @classmethod
    def read(cls, text: str) -> "Goal":
        found = re.fullmatch(
            r"\s*(\w+)\s*([<>]=?)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*", text
        )
        if not found:
            raise Refusal(f"--until {text}: should be like 'mismatch<=0.2', in quotes")
        return cls(found[1], found[2], float(found[3]))

    def __str__(self) -> str:
        return f"{self.metric}{self.relation}{self.bound:g}"

    def is_met(self, tried: Tried) -> bool:
        return _RELATIONS[self.relation](tried.score, self.bound)


def explore(measure: Measure, spans: Sequence[Span], most: int, sign: int) -> None:
    """Minimise sign·score: by trying everything if that is few enough, or else by Optuna's TPE.

    The sampler is seeded, so a search that is repeated retraces its steps.
    """
    keys = [span.key for span in spans]
    if all(span.listed for span in spans) and math.prod(len(s.values) for s in spans) <= most:
        points = [dict(zip(keys, v, strict=True)) for v in product(*(s.values for s in spans))]
        for start in range(0, len(points), AT_ONCE):
            measure(points[start : start + AT_ONCE])
        return
    try:
        import optuna
    except ImportError:
        raise Refusal("trs tune needs Optuna: pip install '.[tune]'") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=8))
    for end in (0.0, 1.0):  # a sampler never quite reaches the edges
        study.enqueue_trial({span.key: end for span in spans if span.ordered})

    def suggested(trial: "optuna.Trial", span: Span) -> object:
        if span.ordered:
            return span.at(trial.suggest_float(span.key, 0, 1))
        return span.values[trial.suggest_categorical(span.key, range(len(span.values)))]

    for start in range(0, most, AT_ONCE):
        trials = [study.ask() for _ in range(min(AT_ONCE, most - start))]
        points = [{span.key: suggested(trial, span) for span in spans} for trial in trials]
        for trial, tried in zip(trials, measure(points), strict=True):
            study.tell(trial, sign * tried.score)


def edges(tried: Sequence[Tried], best: Tried, spans: Sequence[Span]) -> Iterator[tuple[Span, int]]:
    """The ends (0 or 1) near the best point, unless one still nearer did clearly worse."""
    for span, end in product([s for s in spans if s.ordered and len(s.values) > 1], (0, 1)):
        distances = [abs(span.position(own.point[span.key]) - end) for own in [best, *tried]]
        nearer = [own for own, d in zip(tried, distances[1:], strict=True) if d < distances[0]]
        worse = any(abs(own.score - best.score) > CLEARLY * abs(best.score) for own in nearer)
        if distances[0] <= EDGE and not (worse and len(spans) == 1):
            yield span, end


def least(measure: Measure, span: Span, goal: Goal, most: int) -> tuple[Tried | None, Tried | None]:
    """The greatest value known to miss the goal below the least known to meet it, and that one.

    A coarse scan comes first, since too much of a setting can miss a goal as well as too little.
    """
    count = min(5, most)
    positions = [step / (count - 1) for step in range(count)]
    scan = measure([{span.key: span.at(position)} for position in positions])
    first = next((n for n, tried in enumerate(scan) if goal.is_met(tried)), None)
    if not first:
        return None, None if first is None else scan[0]
    (low, high), (misses, meets) = positions[first - 1 : first + 1], scan[first - 1 : first + 1]
    while count < most and high - low > 1e-6:
        below, above, middle = misses.point[span.key], meets.point[span.key], (low + high) / 2
        if above - below <= PRECISION * abs(above):
            break
        if (value := span.at(middle)) in (below, above):
            tried = misses if value == below else meets
        else:
            (tried,), count = measure([{span.key: value}]), count + 1
        if goal.is_met(tried):
            high, meets = middle, tried
        else:
            low, misses = middle, tried
    return misses, meets
