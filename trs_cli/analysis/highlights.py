"""What was found, in a few sentences that claim no more than the trials show."""

import math
from collections.abc import Iterable, Iterator, Sequence

from trs_cli.analysis.caveats import caveats
from trs_cli.analysis.comparison import FEW_SEEDS, Baseline, Partners, difference, partners
from trs_cli.analysis.grouping import Group, accountings, split, worlds
from trs_cli.analysis.keys import POOLED, identity, is_world
from trs_cli.analysis.statistics import Interval
from trs_cli.analysis.table import number
from trs_cli.analysis.view import View
from trs_cli.core.messages import counted
from trs_cli.store.trace import Trace

MOST_WORLDS = 4
GOALS = {
    "mismatch": "mismatch",
    "average_regret": "regret per episode",
    "stability": "policy change",
}


def highlights(traces: Sequence[Trace], baseline: Baseline, view: View) -> list[str]:
    """Paragraphs: for each world, the best setting under each accounting, and its price."""
    keys = view.keys(traces)
    own = [key for key in keys if not is_world(key)]
    paired = partners(traces, baseline, view) if baseline else {}
    every = sorted(worlds(traces, keys), key=lambda world: -world.traces[0].config["episodes"])
    paragraphs = []
    for world in every[:MOST_WORLDS]:
        where = f"In {view.label(world)}: " if len(every) > 1 else ""
        for rows, scope in _contests(world, own, view):
            if not rows:
                words = ["the settings share no seed and world, so they are not ranked."]
            else:
                best, words = _winner(rows, scope, view)
                if all(trace.id in paired for trace in best.traces):
                    words.append(_effects(best, paired, baseline, view))
                words += _told(best, view)
            first = where + words[0] if where else words[0][0].upper() + words[0][1:]
            paragraphs.append(" ".join([first, *words[1:]]))
    if len(every) > MOST_WORLDS:
        paragraphs.append(f"The tables have {counted(len(every) - MOST_WORLDS, 'more world')}.")
    return paragraphs


def how_to_read(traces: Sequence[Trace], view: View) -> str:
    groups = split(traces, view.keys(traces))
    found = [group.interval(metric) for group in groups for metric in GOALS]
    if all(math.isnan(one.low) for one in found):
        return (
            "There is one seed, or the seeds change nothing, so there are no intervals, and "
            "nothing here says how a result would vary."
        )
    words = "Brackets are 95% t intervals over the seeds. Lower is better in all three goals."
    if len(groups) > 2:
        words += " The best of several means is flattered by chance; the intervals ignore that."
    if (fewest := min(one.seeds for one in found)) < FEW_SEEDS:
        words += f" With {counted(fewest, 'seed')}, that is too few to rely on."
    return words


def _contests(world: Group, keys: list[str], view: View) -> Iterator[tuple[list[Group], str]]:
    """Settings that may be ranked together, and which these are. References never compete."""
    every = split(world.traces, keys)
    rows = [row for row in every if not row.is_reference] or every[:1]
    charged = sorted(accountings(trace for row in rows for trace in row.traces))
    free = [key for key in (*POOLED, *view.pool) if key not in keys]
    for accounting in charged or [""]:
        rivals = [row for row in rows if accountings(row.traces) <= {accounting}]
        mixes = [{identity(trace.settings, free) for trace in row.traces} for row in rivals]
        common = set.intersection(*mixes)
        scope = f" charged {_by(accounting)} or not at all" * (len(charged) > 1)
        scope += " with a real learner" * (len(rows) < len(every) and not rows[0].is_reference)
        if any(mix != common for mix in mixes):
            scope += ", on only the seeds and worlds that they share"
        fair = [
            Group(row.settings, [t for t in row.traces if identity(t.settings, free) in common])
            for row in rivals
        ]
        yield (fair if common else []), scope


def _winner(rows: Sequence[Group], scope: str, view: View) -> tuple[Group, list[str]]:
    taught = any(accountings(row.traces) for row in rows)
    metric = "mismatch" if taught else "average_regret"
    best = min(rows, key=lambda row: row.mean(metric))
    means = {goal: f"{_name(goal, view)} {_estimate(best.interval(goal))}" for goal in GOALS}
    if len(rows) == 1:
        return best, [f"the one setting{scope}, {_label(best, view)}, has {_and(means.values())}."]
    spending = f", spending {number(best.spending)} an episode" if best.spending else ""
    words = [
        f"of the {len(rows)} settings{scope}, {_label(best, view)} has the lowest mean "
        f"{means.pop(metric)}{spending}. It has {_and(means.values())}."
    ]
    gaps = [(row, _gap(row, best, metric, view)) for row in rows if row is not best]
    if close := [row for row, gap in gaps if gap.low <= 0 or gap.mean <= 0]:
        who = _label(close[0], view) if len(close) == 1 else f"{len(close)} other settings"
        words.append(f"These trials do not show that it beats {who} in {_name(metric, view)}.")
    return best, words


def _gap(row: Group, best: Group, metric: str, view: View) -> Interval:
    """Paired, since both ran on the same seeds and worlds."""
    free = [key for key in (*POOLED, *view.pool) if key not in row.settings]
    twins = {identity(trace.settings, free): trace for trace in best.traces}
    return difference(row, {t.id: twins[identity(t.settings, free)] for t in row.traces}, metric)


def _effects(best: Group, paired: Partners, baseline: Baseline, view: View) -> str:
    effects = []
    for goal in GOALS:
        found, name = difference(best, paired, goal), _name(goal, view)
        if found.low <= 0 <= found.high or found.mean == 0:
            effects.append(f"{name} shows no clear change, {_estimate(found, '+')}")
        elif not math.isnan(found.mean):
            way = "lower" if found.mean < 0 else "higher"
            effects.append(f"{name} is {way}, {_estimate(found, '+')}")
    named = " ".join(f"{key}={value}" for key, value in baseline.items())
    others = [paired[trace.id] for trace in best.traces]
    unequal = ", but under another accounting" * (len(accountings([*best.traces, *others])) > 1)
    return f"Against {named} on the same seeds{unequal}: {'; '.join(effects)}."


def _told(best: Group, view: View) -> list[str]:
    """Its own caveats. Warnings are shown apart, for all the trials."""
    return [note for note in caveats(best.traces, view) if not note.startswith("Warning")]


def _label(row: Group, view: View) -> str:
    first = row.traces[0].config
    settings = {role: first[role] for role in ("learner", "teacher") if role not in view.pool}
    settings |= {
        key: value
        for key, value in row.settings.items()
        if first["teacher"] != "none" or not key.startswith("teacher.")
    }
    return f"“{Group(settings, row.traces).label_with({'none': 'no teacher', **view.labels})}”"


def _estimate(found: Interval, sign: str = "") -> str:
    if math.isnan(found.low):
        return number(found.mean, sign=sign)
    scale = abs(found.mean) if not sign else max(abs(found.low), abs(found.high))
    mean, low, high = (number(value, scale, sign) for value in found[:3])
    return f"{mean} [{low}, {high}]"


def _name(goal: str, view: View) -> str:
    return view.name(goal, GOALS[goal])


def _by(accounting: str) -> str:
    return accounting if accounting.startswith("per") else f"by {accounting}"


def _and(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}"
