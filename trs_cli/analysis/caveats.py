"""The notes and warnings that accompany tables and figures."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from trs_cli.analysis.contents import (
    has_mdps,
    has_rival_teachers,
    has_simulators,
    lacks,
    redirecting,
    reward_scales,
)
from trs_cli.analysis.grouping import accountings, edited, split
from trs_cli.analysis.keys import ACCOUNTING, identity, keys_of
from trs_cli.analysis.log_warnings import about_logs
from trs_cli.analysis.statistics import Interval
from trs_cli.analysis.table import HEADINGS, number
from trs_cli.analysis.view import DEFAULT_VIEW, View
from trs_cli.core.messages import counted
from trs_cli.store import corrections
from trs_cli.store.metrics import (
    AS_WELL,
    OF_ALARMS,
    OF_THE_LIMIT,
    SERIES,
    SUPREMUM,
    TAUGHT,
    WELL_TAUGHT,
)
from trs_cli.store.trace import Trace

ENOUGH_SEEDS = 20  # fewer can easily miss a failure that comes in one trial of ten
SPENT = 0.9  # the share of a budget that counts as all of it
STABILITIES = {  # in an MDP
    "stability": "weights each step and state by the target's occupancy, so it moves with the "
    "target",
    "stability_uniform": "weights all steps and states alike, so no target affects it",
}
LARGE_POLICY_GAP = TAUGHT / 2  # in ℓ1, like mismatch


def caveats(traces: Sequence[Trace], view: View = DEFAULT_VIEW) -> list[str]:
    """Return the notes that every table of these trials carries, with the warnings first.

    A note that could change a conclusion begins with "Warning", and no label hides it.
    """
    notes = {
        f"Warning: {key} differs: code or data changed between runs. Run the older command again."
        for key in edited(traces)
    }
    has_rivals = has_rival_teachers(traces)
    for trace in traces:
        notes.update(_about_parts(trace, view, has_rivals))
        notes.update(map(_sentence, trace.findings.get("notes", ())))
        notes.update(_timed_restarts(trace, view))
    found = [*_corrected(traces), *_untaught(traces, view), *_accountings(traces, view)]
    found += _moving_policies(traces, view)
    found += [*unspent(traces, view), *dict.fromkeys(about_logs(traces, view)), *sorted(notes)]
    return sorted(found, key=lambda note: not note.startswith("Warning"))


def unspent(traces: Sequence[Trace], view: View) -> list[str]:
    """Name the teachers that left much of their budget unspent, if several are compared."""
    shares = defaultdict(list)
    for group in split(traces, view.keys(traces)) if has_rival_teachers(traces) else ():
        if 0 < group.share_spent < SPENT:
            shares[view.name(group.traces[0].config["teacher"])].append(group.share_spent)
    listing = [
        f"{name} {' to '.join(dict.fromkeys(f'{end(fractions):.0%}' for end in (min, max)))}"
        for name, fractions in sorted(shares.items())
    ]
    words = "Warning: equal budgets are not equal spending. Of theirs, these spent only"
    return [f"{words}: {', '.join(listing)}."] if listing else []


def _moving_policies(traces: Sequence[Trace], view: View) -> list[str]:
    """An agent is measured once an episode, and may train between that and its actions."""
    agents, gaps = [t for t in traces if "policy_gap" in t.findings], defaultdict(list)
    for group in split(agents, view.keys(agents)) if agents else ():
        name = view.name(group.traces[0].config["learner"])
        gaps[name].append(fmean(trace.findings["policy_gap"] for trace in group.traces))
    return [
        f"Warning: the policy that {name} acted by was up to {number(max(means))} from the one "
        "measured, on average, so its figures may be off. Train it less often."
        for name, means in gaps.items()
        if max(means) > LARGE_POLICY_GAP
    ]


def about_intervals(found: Iterable[Interval]) -> list[str]:
    """Say how the intervals were computed, why any are missing, and if the seeds are too few."""
    known = [one for one in found if not math.isnan(one.value)]
    drawn = [one for one in known if not math.isnan(one.low)]
    notes = [_why_no_interval(one, bool(drawn)) for one in known if math.isnan(one.low)]
    if drawn:
        fewest, most = min(one.seeds for one in drawn), max(one.seeds for one in drawn)
        count = f"{fewest} to {most}" if fewest < most else fewest
        methods = " and ".join(dict.fromkeys(one.method for one in drawn))
        notes.insert(0, f"95% {methods} intervals over {count} seeds.")
        if fewest < ENOUGH_SEEDS:
            notes.insert(
                1, f"Warning: {fewest} seeds are too few to rely on; use {ENOUGH_SEEDS} or more."
            )
    return list(dict.fromkeys(notes))


def _why_no_interval(found: Interval, among_others: bool) -> str:
    if found.seeds >= found.fewest_seeds:
        where = (
            "Where the seeds change nothing," if among_others else "The seeds change nothing, so"
        )
        return f"{where} there is no interval."
    if found.seeds == 1:
        return "One seed is too few for an interval."
    return (
        f"{found.seeds} seeds are too few for a median's interval; it takes {found.fewest_seeds}."
    )


def _about_parts(trace: Trace, view: View, has_rival_teachers: bool) -> Iterator[str]:
    """Say what the trial's learner and teacher were told, which may favour them over a rival."""
    if told := trace.findings.get("caveat"):
        yield _sentence(f"Warning: {view.name(trace.config['learner'])}: {told}")
    if told := trace.findings.get("teacher_caveat"):
        note = _sentence(f"{view.name(trace.config['teacher'])}: {told}")
        yield f"Warning: {note}" if has_rival_teachers else note


def about_metrics(traces: Sequence[Trace], metrics: Sequence[str], view: View) -> list[str]:
    """Explain the shown metrics: their meaning, their units, and which of them old trials lack."""
    names = {metric: view.name(metric, HEADINGS.get(metric)) for metric in (*HEADINGS, *metrics)}
    notes = []
    if has_mdps(traces):
        notes += [f"In an MDP, {names[m]} {STABILITIES[m]}." for m in metrics if m in STABILITIES]
    if "taught" in metrics:
        notes.append(f"{names['taught']}: the share of trials with a final mismatch ≤ {TAUGHT}.")
    if {*OF_ALARMS} & {*metrics}:
        notes.append(
            f"{names['false_alarm']} and {names['detected']}: the shares of trials with an alarm "
            f"before the onset, and from it on. {names['detection_delay']}: the episodes from the "
            "onset to that alarm, in the trials that had one."
        )
    if "least_regret" in metrics:
        notes.append(
            f"{names['least_regret']}: what any learner must lose to keep to the target for as "
            "large a share of the steps."
            + (
                " In an MDP that share is not the mismatch, which weighs states otherwise."
                if has_mdps(traces)
                else ""
            )
        )
    if {*OF_THE_LIMIT} & {*metrics} and not all("limit" in trace.findings for trace in traces):
        notes.append("The limit is missing from trials that ran without limit=true.")
    if (who := redirecting(traces)) and any("regret" in metric for metric in metrics):
        notes.append(
            f"Under {', '.join(map(view.name, who))}, regret is that of the action chosen; "
            f"{names['average_reward']} is what the action carried out earned."
        )
    if scales := reward_scales(traces):
        worth = " to ".join(dict.fromkeys(f"{scale:.4g}" for scale in (min(scales), max(scales))))
        notes.append(f"Rewards are rescaled: one unit here is {worth} of the task's own.")
    if series := [names[m] for m in metrics if m.startswith(SERIES)]:
        notes.append(f"{', '.join(series)}: the sum over a trial.")
    old = [trace for trace in traces if trace.format == 1]
    if lacking := [
        names[m]
        for m in metrics
        if m in HEADINGS.keys() - {*OF_THE_LIMIT, *OF_ALARMS}
        and any(lacks(trace, m) for trace in old)
    ]:
        notes.append(
            f"Missing from traces of format 1: {', '.join(lacking)}. "
            "Run those trials into a new folder to measure them."
        )
    return notes


def _corrected(traces: Sequence[Trace]) -> Iterator[str]:
    """Warn of trials that were stored before a correction that affects their results."""
    if outdated := [found for found in map(corrections.lacking, traces) if found]:
        what = "; ".join(
            dict.fromkeys(correction.what for found in outdated for correction in found)
        )
        yield (
            f"Warning: an earlier release stored {counted(len(outdated), 'trial')} here, before a "
            f"correction ({what}). The command that made them runs them again."
        )


def _timed_restarts(trace: Trace, view: View) -> Iterator[str]:
    """Note a restart period that falls on every change point, and so gives their times away."""
    changes = [episode - 1 for episode in trace.findings.get("changes", ())]
    for key, period in trace.config.items() if changes else ():
        by_clock = key.startswith("learner") and key.endswith((".period", ".epoch"))
        if by_clock and type(period) is int and period > 1 and math.gcd(*changes) % period == 0:
            learner = view.name(trace.config["learner"])
            yield f"Warning: {learner}: a restart every {period:,} episodes falls on every change."


def teachers_by_accounting(traces: Sequence[Trace], view: View) -> dict[str, list[str]]:
    """For each accounting, the names of the teachers that spent anything under it."""
    teachers = defaultdict(list)
    for group in split(traces, ["teacher"]):
        for accounting in sorted(accountings(group.traces)):
            teachers[accounting].append(view.name(group.settings["teacher"]))
    return teachers


def _accountings(traces: Sequence[Trace], view: View) -> Iterator[str]:
    payers = {how: set(who) for how, who in teachers_by_accounting(traces, view).items()}
    names = {accounting: ", ".join(sorted(payers[accounting])) for accounting in sorted(payers)}
    if len(names) > 1:
        listing = "; ".join(f"{who}: {view.accounting(how)}" for how, who in names.items())
        yield (
            f"Warning: unequal accountings ({listing}), so equal budgets are not equal terms. "
            "teacher.accounting=pull charges every teacher alike."
        )
    for accounting, who in names.items():
        if accounting != SUPREMUM:
            verb = "pays" if len(payers[accounting]) == 1 else "pay"
            has_steps = has_mdps(traces) or has_simulators(traces)
            unlike_it = "not by" if has_steps else "cheaper for the teacher than"
            yield f"{who} {verb} {accounting}, {unlike_it} the paper's accounting."


def _untaught(traces: Sequence[Trace], view: View) -> Iterator[str]:
    """Warn where a teacher seems to succeed, but the same trial does as well without one."""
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
            teachers = " or ".join(sorted({view.name(trace.config["teacher"]) for trace in found}))
            yield (
                f"Warning: untaught, {view.name(group.settings['learner'])} matches the target as "
                f"well (mismatch {number(fmean(alone[trace.id] for trace in found))}) in "
                f"{len(found)} of {counted(len(group.traces), 'taught trial')} on "
                f"{view.name(group.settings['environment'])}; there, {teachers} is not the cause."
            )


def _sentence(words: str) -> str:
    return words.removesuffix(".") + "."
