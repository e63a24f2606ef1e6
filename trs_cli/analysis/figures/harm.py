"""Any metrics against the budget: a column of panels for each world, and a curve for each rival."""

from collections.abc import Iterator, Sequence

from trs_cli.analysis.figures import marks, style, ticks
from trs_cli.analysis.figures.budgets import (
    Curve,
    draw_curve,
    points_of,
    taught_trials,
    with_controls,
)
from trs_cli.analysis.figures.picture import Picture
from trs_cli.analysis.figures.study import Study, chunks, trials_of
from trs_cli.analysis.grouping import Group, split, varies
from trs_cli.analysis.keys import BUDGET, identity, is_world, varying
from trs_cli.analysis.strongest import is_attacked, under_strongest, without_tuning
from trs_cli.store.trace import Trace

METRICS = ("average_regret", "mismatch")
MOST_WORLDS, MOST_CURVES = 3, 2 * style.MOST_LINES  # on a page
HEIGHT = 16  # of a panel, in em


def budget(study: Study) -> Iterator[Picture]:
    if any(map(is_attacked, study.traces)):
        study = Study(_as_attacked(study.traces), study.view, study.design)
    worlds: dict[object, list[Group]] = {}
    for curve in with_controls(study):
        worlds.setdefault(identity(curve.settings, filter(is_world, study.keys)), []).append(curve)
    columns = [part for curves in worlds.values() for part in chunks(curves, MOST_CURVES)]
    across = MOST_WORLDS if len(columns) == len(worlds) else 1
    for name, shown in study.numbered("budget", chunks(columns, across)):
        yield _page(study, name, shown)


def _as_attacked(traces: Sequence[Trace]) -> list[Trace]:
    """Several learners each meet their strongest teacher. A single one meets every teacher."""
    if varies(traces, "learner"):
        return under_strongest(traces)
    return [without_tuning(t, t.config["teacher"]) if is_attacked(t) else t for t in traces]


def _page(study: Study, name: str, columns: Sequence[Sequence[Group]]) -> Picture:
    trials = taught_trials([curve for curves in columns for curve in curves])
    page, metrics, shown = study.page(trials), study.view.shown(METRICS), []
    # A learner keeps its look from world to world, though it may be tuned for each.
    differing = {
        key for in_world in columns for key in varying([curve.settings for curve in in_world])
    }
    keys = [key for key in study.rival_keys if key in differing or key in ("learner", "teacher")]
    legend = split(trials, keys)
    looks = {identity(entry.settings, keys): style.look(n) for n, entry in enumerate(legend)}
    for label, look in zip(study.names(legend), looks.values(), strict=True):
        page.key(label, **look)

    grid = page.grid(len(metrics), len(columns), HEIGHT, sharex="col")
    world_keys = list(filter(is_world, study.keys))
    titles = study.names([split(trials_of(curves), world_keys)[0] for curves in columns])
    room = page.width / len(columns) - 3 * page.em
    for axes, curves, title in zip(grid.T, columns, titles, strict=True):
        for panel, metric in zip(axes, metrics, strict=True):
            for group in curves:
                curve = Curve(points_of(group), looks[identity(group.settings, keys)])
                shown += draw_curve(study, panel, curve, metric)
            panel.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes[0].set_title(page.wrapped(title, room))
        axes[-1].set_xlabel(page.wrapped(study.view.name(BUDGET, "Budget per episode, C/K"), room))
        ticks.thin_out(axes[-1])
    for panel, metric in zip(grid[:, 0], metrics, strict=True):
        panel.set_ylabel(page.wrapped(study.heading(metric), HEIGHT * page.em))
    page.figure.align_ylabels()
    page.notes.append(marks.interval_note(shown))
    study.note_pooling(
        page, [point for curves in columns for c in curves for point in points_of(c)]
    )
    return page.picture(name, f"{', '.join(map(study.heading, metrics))} against the budget.")
