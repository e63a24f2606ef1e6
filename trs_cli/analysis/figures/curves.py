"""Metrics over time: within a trial, and across trials of different lengths."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from trs_cli.analysis.figures import style
from trs_cli.analysis.figures.style import GREY, Picture
from trs_cli.analysis.grouping import BUDGET, SEGMENTS, Group, is_world, split, worlds
from trs_cli.analysis.statistics import growth_exponent
from trs_cli.analysis.summary import subject
from trs_cli.analysis.theory import regret_by_episodes
from trs_cli.core.interfaces import Floats
from trs_cli.store.trace import Trace

CURVES = {"regret": "Regret", "mismatch": "Mismatch", "policy_change": "Policy change"}
BINS = 100
THIN = {"linewidth": 0.7, "markersize": 2.5, "markevery": 20}
MOST_LINES = len(style.COLOURS)
MOST_CHANGES = 100  # more marks would be a grey wall


def learning_curves(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = f"Each episode's metrics, as means over the trials in up to {BINS} stretches."
    line_keys = [key for key in keys if not is_world(key)]
    pages = [
        (world, lines, columns)
        for world in worlds(traces, keys)
        for lines in style.chunks(_lines(world.traces, line_keys), MOST_LINES)
        for columns in style.chunks(split([t for n in lines for t in n.traces], [SEGMENTS]), 3)
    ]
    for name, (world, lines, columns) in style.numbered("learning_curves", pages):
        figure, entries, marks = style.canvas(len(columns), 4.6), {}, {}
        grid = figure.subplots(len(CURVES), len(columns), sharex=True, sharey="row", squeeze=False)
        episodes = world.traces[0].config["episodes"]
        edges = np.linspace(0, episodes, min(BINS, episodes) + 1).round()
        middles = (edges[:-1] + 1 + edges[1:]) / 2  # episodes count from 1
        labels = [line.label for line in lines]
        for axes, column in zip(grid.T, columns, strict=True):
            for line in split(column.traces, line_keys):
                look = style.look(labels.index(line.label)) | THIN
                means = np.mean([_binned(trace, edges) for trace in line.traces], axis=0)
                for panel, values in zip(axes, means, strict=True):
                    (entries[line.label],) = panel.plot(middles, values, **look)
            changes = column.traces[0].findings["changes"]
            for panel in axes if 0 < len(changes) <= MOST_CHANGES else []:
                place = {"transform": panel.get_xaxis_transform(), "zorder": 0}
                marks["change point"] = panel.vlines(changes, 0, 1, GREY, lw=0.4, **place)
            axes[0].set_title(column.label)
            axes[-1].set(xlabel="Episode", xlim=(0, episodes))
            axes[-1].xaxis.set_major_formatter(EngFormatter(sep="") if episodes > 99 else "{x:g}")
        for panel, label in zip(grid[:, 0], CURVES.values(), strict=True):
            panel.set_ylabel(label)
        style.headline(figure, world.label or subject(traces).removeprefix(": "))
        style.legend(figure, entries | marks)
        yield Picture(name, caption, figure)


def regret_growth(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = "Dynamic regret against the number of episodes, with the fitted exponent b."
    groups = split(traces, [key for key in keys if key != "episodes"])
    growing = [group for group in groups if len(split(group.traces, ["episodes"])) > 1]
    growing = [group for group in growing if regret_by_episodes(group)[1].min() > 0]
    for name, page in style.numbered("regret_growth", style.chunks(growing, MOST_LINES)):
        figure, entries = style.canvas(1, 2.6), {}
        panel = figure.add_subplot(
            xscale="log", yscale="log", xlabel="Episodes, K", ylabel="DynReg"
        )
        for i, group in enumerate(page):
            sizes, regrets = regret_by_episodes(group)
            label = f"{group.label}: b={growth_exponent(sizes, regrets):.2f}"
            (entries[label],) = panel.plot(sizes, regrets, **style.look(i))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter("{x:,.9g}")
            axis.set_minor_formatter(NullFormatter())
        style.legend(figure, entries)
        yield Picture(name, caption, figure)


def _lines(traces: Sequence[Trace], keys: Sequence[str]) -> list[Group]:
    """Every setting, or if they are too many for one figure, each at its largest budget."""
    if len(lines := split(traces, keys)) <= MOST_LINES:
        return lines
    rivals = split(traces, [key for key in keys if key != BUDGET])
    return [split(rival.traces, keys)[-1] for rival in rivals]


def _binned(trace: Trace, edges: Floats) -> Floats:
    """[curves, bins]: the mean per episode between the edges, from the running totals there."""
    totals, last = np.zeros((len(CURVES), len(edges))), 0
    for rows in trace.rows():
        episodes, last = np.append(last, rows["episode"]), rows["episode"][-1]
        for total, name in zip(totals, CURVES, strict=True):
            total += np.interp(edges, episodes, np.append(0, rows[name].cumsum()))
    return np.diff(totals) / np.diff(edges)
