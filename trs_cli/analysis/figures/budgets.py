"""The TRS paper's Figures 1–3: what the budget buys."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from trs_cli.analysis.figures import marks, style
from trs_cli.analysis.figures.picture import Picture
from trs_cli.analysis.figures.study import Study, chunks, joined, with_teacher
from trs_cli.analysis.grouping import Group, split, varies
from trs_cli.analysis.keys import (
    ACCOUNTING,
    BUDGET,
    DRIFT,
    POOLED,
    SEGMENTS,
    across_budgets,
    identity,
    is_world,
)
from trs_cli.analysis.statistics import Interval
from trs_cli.store.trace import Trace

MOST_PANELS = 9


def ladders(study: Study, also: Sequence[str] = ()) -> list[list[Group]]:
    """For each world, the settings tried at several budgets. Trials with no teacher join each."""
    keys = across_budgets(key for key in dict.fromkeys([*study.keys, *also]) if key != "seed")
    shared = [key for key in keys if not key.startswith(("teacher", ACCOUNTING))]
    world_keys = [key for key in keys if is_world(key) and key not in POOLED]
    limited = [trace for trace in study.traces if math.isfinite(float(trace.config[BUDGET]))]
    untaught = [trace for trace in limited if trace.config["teacher"] == "none"]
    origins = {identity(group.settings, shared): group.traces for group in split(untaught, shared)}
    found = defaultdict(list)
    for group in split(with_teacher(limited), keys):
        budgets = {trace.config[BUDGET] for trace in group.traces}
        origin = [] if 0 in budgets else origins.get(identity(group.settings, shared), [])
        if len(budgets) + bool(origin) > 1:
            world = identity(group.settings, world_keys)
            found[world].append(Group(group.settings, group.traces + origin))
    return list(found.values())


def taught(groups: Sequence[Group]) -> list[Trace]:
    """Without the origins, which are budget 0 of each teacher here, and no rival."""
    return with_teacher(joined(groups))


def against_budget(name: str, metric: str, study: Study) -> Iterator[Picture]:
    """Rivals share a panel. One alone has a panel for each M, and a curve for each η."""
    caption = f"{study.heading(metric)} against the budget."
    apart = [key for key in study.keys if key in (SEGMENTS, DRIFT)]
    pages = []
    for world in ladders(study):
        if len(split(taught(world), [key for key in study.rival_keys if key != "seed"])) > 1:
            panels = [
                [group for group in world if panel.settings.items() <= group.settings.items()]
                for panel in split(taught(world), apart)
            ]
        else:
            traces = joined(world)
            panels = [
                split(panel.traces, study.free(traces, DRIFT))
                for panel in split(traces, study.free(traces, SEGMENTS))
            ]
        parts = [part for curves in panels for part in chunks(curves, style.MOST_LINES)]
        pages += chunks(parts, MOST_PANELS if len(parts) == len(panels) else 1)

    for numbered, panels in study.numbered(name, pages):
        every = [curve for curves in panels for curve in curves]
        page, shown = study.page(everyone := taught(every)), []
        free = study.free(everyone, SEGMENTS, DRIFT)
        telling = [key for key in free if not any(varies(joined(own), key) for own in panels)]
        titles = [study.label(taught(curves), telling) for curves in panels]
        budget = study.view.name(BUDGET, "Budget per episode, C/K")
        axes = page.panels(titles, budget, study.heading(metric))
        keys = [key for key in every[0].settings if key not in telling]
        legend = split(everyone, keys)
        styles = {
            identity(entry.settings, keys): (label, look)
            for entry, label, look in zip(
                legend, study.names(legend), study.looks(legend), strict=True
            )
        }
        for panel, curves in zip(axes, panels, strict=True):
            for place, curve in enumerate(curves):
                label, look = styles[identity(curve.settings, keys)]
                shift = (place - (len(curves) - 1) / 2) * min(2.5, 14 / len(curves))
                shown += _curve(study, panel, curve, metric, look, shift)
                page.key(label, **look)
        marks.fit_scale(axes[0], "y", shown, 6)
        page.notes.append(marks.interval_note(shown))
        if len(legend) > 1:
            page.notes.append("Curves are set slightly apart sideways.")
        study.note_pooling(page, [point for curve in every for point in _points(curve, telling)])
        yield page.picture(numbered, caption)


regret = partial(against_budget, "figure1_average_regret", "average_regret")
mismatch = partial(against_budget, "figure2_mismatch", "mismatch")
stability = partial(against_budget, "figure3_stability", "stability")


def _curve(
    study: Study, panel: Axes, curve: Group, metric: str, look: style.Look, shift: float
) -> list[Interval]:
    """Moved sideways by so many points, so that bars at one budget do not hide each other."""
    points = _points(curve)
    budgets = [point.settings[BUDGET] for point in points]
    found = [study.view.interval(point, metric) for point in points]
    means, lows, highs = marks.columns(found)
    bars = panel.vlines(budgets, lows, highs, look["color"], linewidth=0.6, alpha=0.7)
    (line,) = panel.plot(budgets, means, **look)
    panel.margins(x=0.14)
    for artist in (bars, line):
        artist.set_transform(offset_copy(panel.transData, panel.figure, shift, units="points"))  # type: ignore[arg-type]
    return found


def _points(curve: Group, also: Sequence[str] = ()) -> list[Group]:
    points = split(curve.traces, [*also, BUDGET])
    return [Group(curve.settings | point.settings, point.traces) for point in points]
