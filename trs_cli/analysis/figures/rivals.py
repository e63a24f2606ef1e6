"""Teachers, learners and budgets side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

from trs_cli.analysis.figures import style
from trs_cli.analysis.figures.style import LABELS, Picture
from trs_cli.analysis.frontier import AXES, pareto_set
from trs_cli.analysis.grouping import BUDGET, Group, is_world, split, text, worlds
from trs_cli.analysis.statistics import interval
from trs_cli.analysis.summary import subject
from trs_cli.store.trace import Trace

MOST_ROWS = 32


def comparison(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = "Each setting's mean, with a 95% t interval over the seeds."
    own = [key for key in keys if not is_world(key)]
    pages = [
        (world, rows)
        for world in worlds(traces, keys)
        if len(settings := split(world.traces, own)) > 1
        for rows in style.chunks(settings, MOST_ROWS)
    ]
    for name, (world, rows) in style.numbered("comparison", pages):
        labels = [style.wrapped(row.label, 40) for row in rows]
        lines = 1 + max(label.count("\n") for label in labels)
        figure = style.canvas(len(AXES), 0.9 + 0.17 * lines * len(rows))
        rivals = list(dict.fromkeys(map(_rival, rows)))
        for panel, metric in zip(figure.subplots(1, len(AXES), sharey=True), AXES, strict=True):
            for y, row in enumerate(rows):
                found = interval((t.config["seed"], t.metrics[metric]) for t in row.traces)
                look = style.look(rivals.index(_rival(row)))
                panel.plot([found.low, found.high], [y, y], color=look["color"])
                panel.plot(found.mean, y, **look)
            panel.set_yticks(range(len(rows)), labels)
            panel.set(xlabel=LABELS[metric].replace(", ", ",\n"), ylim=(len(rows) - 0.5, -0.5))
            panel.locator_params(axis="x", nbins=3)
            panel.grid(axis="y", linewidth=0.3)
        style.headline(figure, world.label or subject(traces).removeprefix(": "))
        yield Picture(name, caption, figure)


def frontier(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = (
        "The settings tried, in two views of their three means. Filled markers are on the TRS "
        "frontier. Lines join one setting's budgets, and larger markers have larger ones."
    )
    own = [key for key in keys if not is_world(key)]
    budgets = [group.settings[BUDGET] for group in split(traces, [BUDGET])]
    for name, world in style.numbered("frontier", worlds(traces, keys)):
        best = {group.traces[0].id for group in pareto_set(split(world.traces, own))}
        figure, entries = style.canvas(2, 2.8), dict[str, Any]()
        for panel, metric in zip(figure.subplots(1, 2), AXES[1:], strict=True):
            for i, rival in enumerate(split(world.traces, [key for key in own if key != BUDGET])):
                look, points = style.look(i), split(rival.traces, [BUDGET])
                x, y = ([point.mean(m) for point in points] for m in (AXES[0], metric))
                panel.plot(x, y, color=look["color"], linewidth=0.6)
                for point, *place in zip(points, x, y, strict=True):
                    size = 4 + 3 * budgets.index(point.settings[BUDGET]) / max(1, len(budgets) - 1)
                    face = look["color"] if point.traces[0].id in best else "white"
                    panel.plot(*place, **look, markersize=size, markerfacecolor=face)
                if rival.label:
                    (entries[rival.label],) = panel.plot([], [], **look | {"linestyle": "-"})
            panel.set(xlabel=LABELS[AXES[0]], ylabel=LABELS[metric])
            panel.locator_params(nbins=5)
        for label, fill in [("on the frontier", "full"), ("dominated", "none")]:
            (entries[label],) = panel.plot([], [], "o", color=style.GREY, fillstyle=fill, ms=5)
        if len(budgets) > 1:
            sizes = f"size: C/K from {text(budgets[0])} to {text(budgets[-1])}"
            (entries[sizes],) = panel.plot([], [], linestyle="")
        style.headline(figure, world.label or subject(traces).removeprefix(": "))
        style.legend(figure, entries)
        yield Picture(name, caption, figure)


def _rival(row: Group) -> str:
    return repr({key: value for key, value in row.settings.items() if key != BUDGET})
