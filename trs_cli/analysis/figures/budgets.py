"""The TRS paper's Figures 1–5: what the budget buys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from trs_cli.analysis.figures import style
from trs_cli.analysis.figures.style import GREY, LABELS, Picture
from trs_cli.analysis.grouping import (
    BUDGET,
    DRIFT,
    POOLED,
    SEGMENTS,
    Group,
    identity,
    is_world,
    split,
    text,
    varying,
)
from trs_cli.store.trace import Trace

PANELS = 9  # on a page
PLANE = ("mismatch", "average_regret")
PLANE_LABELS = LABELS["mismatch"], LABELS["average_regret"]


def against_budget(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    drifts, segments = (_values(traces, key) for key in (DRIFT, SEGMENTS))
    curve_keys = _present(traces, SEGMENTS, DRIFT)
    for number, metric in enumerate(("average_regret", "mismatch", "stability"), 1):
        caption = (
            f"{LABELS[metric]} against the budget, a curve for each M and η. "
            "The shading is one standard deviation over the seeds."
        )
        for name, page in _pages(f"figure{number}_{metric}", traces, keys):
            figure, axes = style.panels([p.label for p in page], "Budget, C/K", LABELS[metric])
            entries = {}
            for panel, group in zip(axes, page, strict=True):
                curves = split(group.traces, curve_keys)
                for curve in curves:
                    config, points = curve.traces[0].config, split(curve.traces, [BUDGET])
                    look = style.look(
                        drifts.index(config.get(DRIFT)), segments.index(config.get(SEGMENTS))
                    )
                    budgets = [point.settings[BUDGET] for point in points]
                    means = np.array([point.mean(metric) for point in points])
                    spread = np.array([point.deviation(metric) for point in points])
                    band = budgets, means - spread, means + spread
                    panel.fill_between(
                        *band, color=look["color"], alpha=0.2 / len(curves), linewidth=0
                    )
                    (entries[curve.label],) = panel.plot(budgets, means, **look)
            style.legend(figure, entries)
            yield Picture(name, caption, figure)


def trade_off(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = (
        "Mean mismatch and regret for each η and budget, with an ellipse of one standard "
        "deviation over the seeds. Larger markers have larger budgets."
    )
    drifts, budgets = (_values(traces, key) for key in (DRIFT, BUDGET))
    curve_keys = _present(traces, DRIFT)
    for name, page in _pages("figure4_trade_off", traces, [*keys, *_present(traces, SEGMENTS)]):
        figure, axes = style.panels([group.label for group in page], *PLANE_LABELS)
        entries: dict[str, Any] = {}
        for panel, group in zip(axes, page, strict=True):
            for curve in split(group.traces, curve_keys):
                look = style.look(drifts.index(curve.traces[0].config.get(DRIFT)))
                points = split(curve.traces, [BUDGET])
                ranks = np.array([budgets.index(point.settings[BUDGET]) for point in points])
                panel.plot(*_plane(points), color=look["color"], linewidth=0.6)
                sizes = 8 + 24 * ranks / (len(budgets) - 1)
                panel.scatter(*_plane(points), sizes, look["color"], marker=look["marker"])
                for point in points:
                    _ellipse(panel, point, look["color"])
                entries[curve.label or "mean"] = Line2D(
                    [], [], c=look["color"], marker=look["marker"]
                )
            best = min(split(group.traces, [DRIFT, BUDGET]), key=lambda p: p.mean(PLANE[1]))
            (star,) = panel.plot(*_plane([best]), "k*", markersize=10, fillstyle="none", mew=0.7)
        sizes_note = f"size: C/K from {text(budgets[0])} to {text(budgets[-1])}"
        entries |= {"least regret": star, sizes_note: Line2D([], [], ls="")}
        style.legend(figure, entries)
        yield Picture(name, caption, figure)


def seed_paths(traces: Sequence[Trace], keys: Sequence[str]) -> Iterator[Picture]:
    caption = (
        "Each seed's path from the smallest budget through the others; "
        "the arrowhead is at the largest."
    )
    split_by = [*keys, *_present(traces, DRIFT, SEGMENTS)]
    for name, page in _pages("figure5_seed_paths", traces, split_by):
        figure, axes = style.panels([group.label for group in page], *PLANE_LABELS)
        for panel, group in zip(axes, page, strict=True):
            for seed in split(group.traces, ["seed"]):
                places = zip(*_plane(split(seed.traces, [BUDGET])), strict=True)
                x, y = zip(*dict.fromkeys(places), strict=True)  # unspent budgets coincide
                (path,) = panel.plot(x[:-1], y[:-1], color=GREY, linewidth=0.7)
                (taught,) = panel.plot(x[1:], y[1:], "o", c=style.COLOURS[1], mfc="none", mew=0.7)
                (baseline,) = panel.plot(x[0], y[0], "o", color=style.COLOURS[0])
                if len(x) > 1:
                    arrow = {"arrowstyle": "-|>", "color": GREY, "lw": 0.7}
                    arrow |= {"shrinkA": 0, "shrinkB": 1, "mutation_scale": 7}
                    panel.annotate("", (x[-1], y[-1]), (x[-2], y[-2]), arrowprops=arrow)
        smallest = f"baseline, C/K={text(_values(traces, BUDGET)[0])}"
        style.legend(figure, {smallest: baseline, "larger budgets": taught, "one seed": path})
        yield Picture(name, caption, figure)


def _pages(
    name: str, traces: Sequence[Trace], keys: Sequence[str]
) -> Iterator[tuple[str, Sequence[Group]]]:
    """A panel for each setting tried at several budgets. Trials with no teacher join each."""
    keys = [key for key in dict.fromkeys(keys) if key not in (BUDGET, "seed")]
    shared = [key for key in keys if not key.startswith("teacher")]
    world_keys = [key for key in keys if is_world(key) and key not in POOLED]
    untaught = [trace for trace in traces if trace.config["teacher"] == "none"]
    origins = {identity(group.settings, shared): group.traces for group in split(untaught, shared)}
    found = defaultdict(list)
    for group in split([trace for trace in traces if trace.config["teacher"] != "none"], keys):
        budgets = _values(group.traces, BUDGET)
        origin = [] if 0 in budgets else origins.get(identity(group.settings, shared), [])
        if len(budgets) + bool(origin) > 1:
            world = identity(group.settings, world_keys)
            found[world].append(Group(group.settings, group.traces + origin))
    pages = [page for panels in found.values() for page in style.chunks(panels, PANELS)]
    return style.numbered(name, pages)


def _values(traces: Sequence[Trace], key: str) -> list[Any]:
    return [group.settings[key] for group in split(traces, [key])]


def _present(traces: Sequence[Trace], *keys: str) -> list[str]:
    varies = varying([trace.config for trace in traces])
    return [key for key in keys if key in varies]


def _plane(points: Sequence[Group]) -> tuple[Any, Any]:
    x, y = ([point.mean(metric) for point in points] for metric in PLANE)
    return x, y


def _ellipse(panel: Axes, point: Group, colour: str) -> None:
    if len(point.traces) > 2:
        values = np.array([point.values(metric) for metric in PLANE])
        variances, directions = np.linalg.eigh(np.cov(values))
        angles = np.linspace(0, 2 * np.pi, 60)
        outline = directions * np.sqrt(variances.clip(0)) @ [np.cos(angles), np.sin(angles)]
        x, y = values.mean(axis=1, keepdims=True) + outline
        panel.fill(x, y, facecolor=(colour, 0.05), edgecolor=(colour, 0.35), linewidth=0.4)
