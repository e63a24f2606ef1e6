"""What must be said wherever trials are shown."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from trs_cli.analysis.grouping import Group, edited, split
from trs_cli.analysis.keys import ACCOUNTING, POOLED, identity, keys_of
from trs_cli.analysis.table import HEADINGS, number
from trs_cli.analysis.view import DEFAULT_VIEW, View
from trs_cli.core.messages import counted
from trs_cli.store.metrics import AS_WELL, WELL_TAUGHT
from trs_cli.store.trace import Trace

STABILITIES = {  # in an MDP
    "stability": "weights each step and state by the target's occupancy, so it moves with the "
    "target",
    "stability_uniform": "weights all steps and states alike, so no target affects it",
}


def caveats(traces: Sequence[Trace], view: View = DEFAULT_VIEW) -> list[str]:
    notes = {
        f"{key} differs: code or data changed between runs. Run the older command again."
        for key in edited(traces)
    }
    for trace in traces:
        notes.update(about_parts(trace, view))
        notes.update(map(_sentence, trace.findings.get("notes", ())))
    return [*_untaught(traces, view), *_accountings(traces, view), *sorted(notes)]


def about_parts(trace: Trace, view: View) -> Iterator[str]:
    """What its learner and its teacher were told beyond their samples."""
    for role, key in [("learner", "caveat"), ("teacher", "teacher_caveat")]:
        if caveat := trace.findings.get(key):
            yield _sentence(f"{view.name(trace.config[role])}: {caveat}")


def about_metrics(traces: Sequence[Trace], metrics: Sequence[str], view: View) -> list[str]:
    """Which stability these are, in what units, and what some trials lack."""
    names = {metric: view.name(metric, HEADINGS[metric]) for metric in HEADINGS}
    notes = []
    if has_mdps(traces):
        notes += [f"In an MDP, {names[m]} {STABILITIES[m]}." for m in metrics if m in STABILITIES]
    if scales := reward_scales(traces):
        worth = " to ".join(dict.fromkeys(f"{scale:.4g}" for scale in (min(scales), max(scales))))
        notes.append(f"Rewards are rescaled: one unit here is {worth} of the task's own.")
    old = [trace for trace in traces if trace.format == 1]
    if lacking := [names[m] for m in metrics if any(lacks(trace, m) for trace in old)]:
        notes.append(
            f"Missing from traces of format 1: {', '.join(lacking)}. "
            "Run those trials into a new folder to measure them."
        )
    return notes


def pooling(groups: Sequence[Group], view: View = DEFAULT_VIEW) -> list[str]:
    """Says what the rows are pooled over, and if they are not pooled over the same."""
    keys = [
        key
        for key in dict.fromkeys([*POOLED, *view.pool])
        if any(
            t.settings.get(key) != g.traces[0].settings.get(key) for g in groups for t in g.traces
        )
    ]
    notes = [f"Each row is pooled over {', '.join(map(view.name, keys))}."] if keys else []
    if unlike(groups, view.pool):
        pooled = "pooled settings" if view.pool else "seeds, segments or drift"
        notes.append(f"The rows differ in their {pooled}; `trs compare` pairs them.")
    return notes


def unlike(groups: Sequence[Group], pool: Sequence[str] = ()) -> bool:
    """Whether two groups in one environment pool different seeds, segments or drifts."""
    free = [key for key in (*POOLED, *pool) if key not in groups[0].settings]
    mixes = defaultdict(set)
    for group in groups:
        mix = frozenset(identity(trace.config, free) for trace in group.traces)
        mixes[group.traces[0].config["environment"]].add(mix)
    return any(len(found) > 1 for found in mixes.values())


def has_mdps(traces: Sequence[Trace]) -> bool:
    return any(trace.findings.get("kind") == "mdp" for trace in traces)


def reward_scales(traces: Sequence[Trace]) -> set[float]:
    """Those other than 1."""
    return {trace.findings.get("reward_scale", 1) for trace in traces} - {1}


def lacks(trace: Trace, metric: str) -> bool:
    """Whether the metric is defined, but was not stored."""
    undefined = metric.startswith("stability") and trace.config["episodes"] == 1
    return math.isnan(trace.metrics[metric]) and not undefined


def _accountings(traces: Sequence[Trace], view: View) -> Iterator[str]:
    payers = defaultdict(set)
    for trace in traces:
        if trace.metrics["cost"] > 0:
            payers[trace.findings["accounting"]].add(view.name(trace.config["teacher"]))
    names = {accounting: ", ".join(sorted(payers[accounting])) for accounting in sorted(payers)}
    if len(names) > 1:
        listing = "; ".join(f"{who}: {accounting}" for accounting, who in names.items())
        yield (
            f"Warning: unequal accountings ({listing}), so equal budgets are not equal terms. "
            "teacher.accounting=pull charges every teacher alike."
        )
    for accounting, who in names.items():
        if accounting != "eq. 4":
            verb = "pays" if len(payers[accounting]) == 1 else "pay"
            unlike_it = "not by" if has_mdps(traces) else "a weaker accounting than"
            yield f"{who} {verb} {accounting}, {unlike_it} eq. 4."


def _untaught(traces: Sequence[Trace], view: View) -> Iterator[str]:
    """Where a teacher seems to succeed, but the same trial does as well without one."""
    taught = [trace for trace in traces if trace.metrics["cost"] > 0]
    alone = {
        t.id: t.findings["untaught_mismatch"] for t in taught if "untaught_mismatch" in t.findings
    }
    if low := [trace for trace in taught if trace.metrics["mismatch"] <= WELL_TAUGHT]:
        keys = keys_of(trace.settings for trace in traces)
        keys = [key for key in keys if key.partition(".")[0] not in ("teacher", ACCOUNTING)]
        controls = {identity(t.settings, keys): t for t in traces if t.metrics["cost"] == 0}
        for trace in low if controls else []:
            control = controls.get(identity(trace.settings, keys))
            if control and control.metrics["mismatch"] <= trace.metrics["mismatch"] + AS_WELL:
                alone[trace.id] = control.metrics["mismatch"]
    for group in split(taught if alone else [], ["environment", "learner"]):
        if found := [trace for trace in group.traces if trace.id in alone]:
            teachers = ", ".join(sorted({view.name(trace.config["teacher"]) for trace in found}))
            yield (
                f"Warning: untaught, {view.name(group.settings['learner'])} matches the target as "
                f"well (mismatch {number(fmean(alone[trace.id] for trace in found))}) in "
                f"{len(found)} of {counted(len(group.traces), 'taught trial')} on "
                f"{view.name(group.settings['environment'])}; there, {teachers} is not the cause."
            )


def _sentence(words: str) -> str:
    return words.removesuffix(".") + "."
