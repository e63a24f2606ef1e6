"""Two searches: for the best settings, and for the least value that reaches a goal."""

import math
import operator
import random
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal
from trs_cli.search.objective import Tried
from trs_cli.search.spans import Span

Measure = Callable[[Sequence[Settings]], list[Tried]]

BATCH = 4  # points tried at once; fixed, so that the answer does not depend on the workers
MAX_REPEATS = 200  # the search stops after this many already tried points in a row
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
            r"\s*(\w[^<>]*?)\s*([<>]=?)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*", text
        )
        if not found:
            raise Refusal(f"--until {text}: should be like 'mismatch<=0.2', in quotes")
        return cls(found[1], found[2], float(found[3]))

    def __str__(self) -> str:
        return f"{self.metric}{self.relation}{self.bound:g}"

    def is_met(self, tried: Tried) -> bool:
        return _RELATIONS[self.relation](tried.score, self.bound)

    def miss(self, tried: Tried) -> float:
        return math.inf if tried.failure else abs(tried.score - self.bound)


def explore(
    measure: Measure,
    spans: Sequence[Span],
    most: int,
    sign: int,
    applicable: Callable[[Settings], Settings] = dict,
) -> None:
    """Minimise sign·score over at most `most` distinct points.

    If there are no more than that, all are tried. Otherwise Optuna's TPE chooses them. It is
    seeded, so a repeated search tries the same points.
    """
    keys, values = [span.key for span in spans], [span.every_value for span in spans]
    if all(values) and math.prod(map(len, values)) <= most:
        every = (applicable(dict(zip(keys, own, strict=True))) for own in product(*values))
        points = list({repr(point): point for point in every}.values())
        for start in range(0, len(points), BATCH):
            measure(points[start : start + BATCH])
        return

    try:
        import optuna
    except ImportError:
        raise Refusal("trs tune needs Optuna: pip install '.[tune]'") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # The last two defaults differ by version. `constant_liar` keeps a batch's points apart.
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=0, n_startup_trials=8, multivariate=False, constant_liar=True
        )
    study = optuna.create_study(sampler=sampler)
    for end in (0.0, 1.0):  # a sampler never quite reaches the edges
        study.enqueue_trial({span.key: end for span in spans if span.ordered})
    rng, losses = random.Random(0), dict[str, float]()

    def suggested(trial: "optuna.Trial", span: Span) -> object:
        if span.ordered:
            return span.at(trial.suggest_float(span.key, 0, 1))
        return span.values[trial.suggest_categorical(span.key, range(len(span.values)))]

    def anywhere(span: Span) -> float:
        return rng.random() if span.ordered else rng.randrange(len(span.values))

    repeats = 0  # in a row
    while len(losses) < most and repeats < MAX_REPEATS:
        asked: dict[str, tuple[optuna.Trial, Settings]] = {}
        while len(asked) < min(BATCH, most - len(losses)) and repeats < MAX_REPEATS:
            trial = study.ask()
            point = applicable({span.key: suggested(trial, span) for span in spans})
            if repr(point) in losses or repr(point) in asked:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)  # which the sampler ignores
                study.enqueue_trial({span.key: anywhere(span) for span in spans})
                repeats += 1
            else:
                asked[repr(point)], repeats = (trial, point), 0
        found = measure([point for _, point in asked.values()]) if asked else []
        for (name, (trial, _)), tried in zip(asked.items(), found, strict=True):
            losses[name] = math.inf if tried.failure else sign * tried.score
            study.tell(trial, losses[name])


def edges(tried: Sequence[Tried], best: Tried, spans: Sequence[Span]) -> Iterator[tuple[Span, int]]:
    """Yield the range ends (0 or 1) near the best point, unless a nearer one was clearly worse."""
    ranges = [span for span in spans if span.ordered and len(span.values) > 1]
    for span, end in product([span for span in ranges if span.key in best.point], (0, 1)):
        others = [own for own in tried if span.key in own.point]
        distances = [abs(span.position(own.point[span.key]) - end) for own in [best, *others]]
        nearer = [own for own, d in zip(others, distances[1:], strict=True) if d < distances[0]]
        worse = any(abs(own.score - best.score) > CLEARLY * abs(best.score) for own in nearer)
        if distances[0] <= EDGE and not (worse and len(spans) == 1):
            yield span, end


def least(measure: Measure, span: Span, goal: Goal, most: int) -> tuple[Tried | None, Tried | None]:
    """Bisect for the least value that meets the goal.

    Returns the last try below it that misses the goal, and the try that meets it; either is None if
    there is none. A coarse scan comes first, since too large a value can miss a goal too. If that
    finds nothing, the search closes in on the value that came nearest.
    """
    known: dict[float, Tried] = {}  # by position
    by_value: dict[object, Tried] = {}

    def look(*positions: float) -> None:
        """Try the values at these positions. Two that round alike are tried once."""
        new = [value for value in dict.fromkeys(map(span.at, positions)) if value not in by_value]
        found = measure([{span.key: value} for value in new]) if new else []
        by_value.update(zip(new, found, strict=True))
        known.update({position: by_value[span.at(position)] for position in positions})

    count = min(5, most)
    look(*(step / (count - 1) for step in range(count)))
    while not any(map(goal.is_met, known.values())):
        gaps = [gap for gap in pairwise(sorted(known)) if span.has_values_between(*gap)]
        if not gaps or len(by_value) >= most:
            return None, None
        # The wider of the gaps beside the value that came nearest.
        low, high = min(
            gaps, key=lambda gap: (min(goal.miss(known[end]) for end in gap), gap[0] - gap[1])
        )
        look((low + high) / 2)

    high = min(position for position, tried in known.items() if goal.is_met(tried))
    if high == 0:
        return None, known[high]
    low = max(position for position in known if position < high)
    while len(by_value) < most and span.has_values_between(low, high):
        if span.at(high) - span.at(low) <= PRECISION * abs(span.at(high)):
            break
        look(middle := (low + high) / 2)
        low, high = (low, middle) if goal.is_met(known[middle]) else (middle, high)
    return known[low], known[high]
