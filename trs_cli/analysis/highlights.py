"""The report's opening paragraphs: each world's best setting, and how sure that is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trs_cli.analysis.caveats import about_intervals, about_parts, unspent
from trs_cli.analysis.comparison import Baseline, Partners, difference, partners
from trs_cli.analysis.grouping import Group, accountings, split, worlds
from trs_cli.analysis.keys import ACCOUNTING, EXPONENT, POOLED, identity, is_world
from trs_cli.analysis.table import number, with_interval
from trs_cli.analysis.view import View
from trs_cli.core.messages import counted
from trs_cli.store.metrics import GOALS
from trs_cli.store.trace import Trace

MOST_WORLDS = 6
GOAL_NAMES = {
    "mismatch": "mismatch",
    "average_regret": "regret per episode",
    "stability": "policy change",
}


@dataclass(frozen=True)
class Ranking:
    """Settings that may be ranked together: under one accounting, on the same seeds and worlds."""

    rows: list[Group]
    scope: str  # words that say which settings were ranked, if some were left out
    pooled: list[str]  # the keys by which trials of different rows are paired

    @property
    def metric(self) -> str:
        taught = any(accountings(row.traces) for row in self.rows)
        return "mismatch" if taught else "average_regret"

    def ranked(self, view: View) -> list[Group]:
        return sorted(self.rows, key=lambda row: view.value(row, self.metric))

    def pairs(self, row: Group, other: Group) -> Partners:
        counterparts = {identity(trace.settings, self.pooled): trace for trace in other.traces}
        return {
            trace.id: counterparts[identity(trace.settings, self.pooled)] for trace in row.traces
        }


def highlights(traces: Sequence[Trace], baseline: Baseline, view: View) -> list[str]:
    """A paragraph for each world, on its best setting and how that compares in the three goals."""
    keys = _keys(traces, view)
    own = [key for key in keys if not is_world(key)]
    paired = partners(traces, baseline, view) if baseline else {}
    every = sorted(worlds(traces, keys), key=lambda world: -world.traces[0].config["episodes"])
    paragraphs = []
    for world in every[:MOST_WORLDS]:
        main, *others = sorted(_rankings(world, own, view), key=lambda c: -len(c.rows))
        words = [f"{view.label(world)}."] if len(every) > 1 else []
        words += _verdict(main, paired, baseline, view)
        if reached := [
            f"{_label(best, view)} reaches a mismatch of {number(view.value(best, 'mismatch'))}"
            for ranking in others
            for best in ranking.ranked(view)[:1]
            if accountings(best.traces)
        ]:
            words.append(f"On other terms, and so not ranked with these, {_and(reached)}.")
        paragraphs.append(" ".join(words))
    if len(every) > MOST_WORLDS:
        paragraphs.append(f"The tables have {counted(len(every) - MOST_WORLDS, 'more world')}.")
    return paragraphs


def how_to_read(traces: Sequence[Trace], view: View) -> str:
    groups = split(traces, _keys(traces, view))
    found = [view.interval(group, metric) for group in groups for metric in GOALS]
    words = " ".join(about_intervals(found))
    if all(math.isnan(one.low) for one in found):
        return f"{words} With no intervals, nothing here says how a result would vary."
    words = f"Brackets are {words} Lower is better in all three goals."
    if len(groups) > 2:
        words += " The best of several is flattered by chance; the intervals ignore that."
    return words


def _keys(traces: Sequence[Trace], view: View) -> list[str]:
    """The rows' keys without the seed, so that a single lucky seed is never ranked first."""
    return [key for key in view.keys(traces) if key != "seed"]


def _rankings(world: Group, keys: list[str], view: View) -> Iterator[Ranking]:
    """Yield a ranking for each accounting; a setting that spends nothing is in all of them.

    The reference learner is left out, unless there is no other.
    """
    every = split(world.traces, keys)
    rows = [row for row in every if not row.is_reference] or every
    charged = sorted(accountings(trace for row in rows for trace in row.traces))
    pooled = [key for key in (*POOLED, *view.pool) if key not in keys]
    for accounting in charged or [""]:
        rivals = [row for row in rows if accountings(row.traces) <= {accounting}]
        mixes = [{identity(trace.settings, pooled) for trace in row.traces} for row in rivals]
        common = set.intersection(*mixes)
        scope = " with a real learner" * (len(rows) < len(every))
        scope += f" under the accounting “{accounting}”" * (len(charged) > 1)
        if any(mix != common for mix in mixes):
            scope += ", on only the seeds and worlds that they share"
        comparable = [
            Group(row.settings, [t for t in row.traces if identity(t.settings, pooled) in common])
            for row in rivals
        ]
        yield Ranking(comparable if common else [], scope, pooled)


def _verdict(ranking: Ranking, paired: Partners, baseline: Baseline, view: View) -> Iterator[str]:
    """Yield the sentences on the best setting and on how it compares with the others."""
    if not ranking.rows:
        yield "The settings differ in their seeds or in what is pooled, so they are not ranked."
        return
    (best, *rest), metric = ranking.ranked(view), ranking.metric
    if rest:
        yield (
            f"Of the {len(ranking.rows)} settings{ranking.scope}, {_label(best, view)} has the "
            f"lowest {view.statistic} {_name(metric, view)}: "
            f"{with_interval(view.interval(best, metric))}."
        )
    else:
        means = (
            f"{_name(goal, view)} {with_interval(view.interval(best, goal))}" for goal in GOALS
        )
        yield f"The one setting{ranking.scope}, {_label(best, view)}, has {_and(means)}."
    if metric == "mismatch" and not math.isnan((taught := best.interval("taught")).low):
        yield f"The share of its trials that end up taught is {with_interval(taught)}."
    if not math.isnan(least := view.value(best, "least_regret")):
        yield (
            f"Its regret per episode is {number(view.value(best, 'average_regret'))}; no learner "
            f"that kept to the target as often could have less than {number(least)}."
        )
    yield from unspent([trace for row in ranking.rows for trace in row.traces], view)
    gaps = [
        (row, difference(row, ranking.pairs(row, best), metric, view.statistic)) for row in rest
    ]
    if close := [row for row, gap in gaps if gap.low <= 0 or gap.value <= 0]:
        who = _label(close[0], view) if len(close) == 1 else f"{len(close)} of the others"
        yield f"These trials do not show that it beats {who}."
    if all(trace.id in paired for trace in best.traces):
        (origin,) = split([paired[best.traces[0].id]], list(baseline))
        yield _effects(best, paired, view.label(origin), view)
    elif rest:
        yield _effects(best, ranking.pairs(best, rest[0]), _label(rest[0], view), view)
    yield from about_parts(best.traces[0], view)


def _effects(best: Group, paired: Partners, against: str, view: View) -> str:
    """One sentence on how each goal differs between the best setting and its paired trials."""
    others, effects = Group({}, [paired[trace.id] for trace in best.traces]), []
    for goal in GOALS:
        found, name = difference(best, paired, goal, view.statistic), _name(goal, view)
        move = f"from {number(view.value(others, goal))} to {number(view.value(best, goal))}"
        change = "" if math.isnan(found.low) else f" ({with_interval(found, '+')})"
        if found.value == 0 and not found.low < 0:
            effects.append(f"{name} is the same")
        elif found.low <= 0 <= found.high:
            effects.append(f"{name} goes {move}, which may be chance{change}")
        elif not math.isnan(found.value):
            effects.append(f"{name} {'falls' if found.value < 0 else 'rises'} {move}{change}")
    unequal = len(accountings([*best.traces, *others.traces])) > 1
    terms = " but under another accounting" * unequal
    return f"Against {against} on the same seeds{terms}, {'; '.join(effects)}."


def _label(row: Group, view: View) -> str:
    config = row.traces[0].config
    settings = {} if "teacher" in view.pool else {"teacher": config["teacher"]}
    settings |= {
        key: value
        for key, value in row.settings.items()
        if config["teacher"] != "none" or not key.startswith(("teacher.", ACCOUNTING))
        if value or key != EXPONENT
    }
    return f"“{Group(settings, row.traces).label({'none': 'no teacher', **view.labels})}”"


def _name(goal: str, view: View) -> str:
    return view.name(goal, GOAL_NAMES[goal])


def _and(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last
