"""Differences from a baseline, paired on the same worlds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from trs_cli.analysis.grouping import (
    BUDGET,
    caveats,
    edited,
    identity,
    ordered,
    row_keys,
    split,
    text,
    varying,
)
from trs_cli.analysis.statistics import Interval, interval
from trs_cli.analysis.summary import subject
from trs_cli.analysis.table import HEADINGS, Answer, Table, number
from trs_cli.core.messages import Refusal, counted, suggestion
from trs_cli.store.trace import METRICS, Trace

SHOWN = ("dynamic_regret", "mismatch", "stability")
FEW_SEEDS = 5

Baseline = Mapping[str, str]  # settings, as typed


def compare(traces: Sequence[Trace], baseline: Baseline, by: Sequence[str] = ()) -> Answer:
    named = " ".join(f"{key}={value}" for key, value in baseline.items())
    partners = _partners(traces, baseline)
    if not partners:
        raise Refusal(f"nothing to pair: no other trial has the seed and world of one with {named}")

    records: list[dict[str, Any]] = []
    rows = []
    keys = list(dict.fromkeys([*row_keys(traces, by), *baseline]))
    for group in split([trace for trace in traces if trace.id in partners], keys):
        row = group.cells
        for metric in METRICS:
            found = interval(
                (trace.config["seed"], trace.metrics[metric] - partners[trace.id].metrics[metric])
                for trace in group.traces
            )
            values = {"metric": metric, "difference": found.mean, "low": found.low}
            counts = {"high": found.high, "seeds": found.seeds, "pairs": len(group.traces)}
            records.append(group.settings | values | counts | {"accounting": group.accounting})
            row["Seeds"] = str(found.seeds)
            if metric in SHOWN:
                row[HEADINGS[metric]] = _cell(found)
        rows.append(row)

    alone = sum(trace.id not in partners and not _is_in(trace, baseline) for trace in traces)
    notes = _notes(min(record["seeds"] for record in records), alone) + caveats(traces)
    title = f"Difference from {named}, with its 95% interval{subject(traces)}"
    return Answer(records, [Table(title, rows, notes)])


def natural_baseline(traces: Sequence[Trace]) -> Baseline:
    """The smallest budget, or else a control teacher or learner; empty if none of them varies."""
    for key, control in [(BUDGET, None), ("teacher", "random"), ("learner", "uniform")]:
        values = [group.settings[key] for group in split(traces, [key])]
        if len(values) > 1:
            return {key: text(control if control in values else values[0])}
    return {}


def _partners(traces: Sequence[Trace], baseline: Baseline) -> dict[str, Trace]:
    """By id, each other trial's counterpart in the baseline."""
    base = _selected(traces, baseline)
    keys = {key for trace in traces for key in trace.settings if not _may_differ(key, baseline)}
    keys |= {key for key in edited(traces) if not {key, key.partition(".")[0]} & set(baseline)}
    shared = ordered(keys | set(varying([trace.settings for trace in base])))
    counterparts = {identity(trace.settings, shared): trace for trace in base}
    return {
        trace.id: partner
        for trace in traces
        if not _is_in(trace, baseline)
        and (partner := counterparts.get(identity(trace.settings, shared)))
    }


def _may_differ(key: str, baseline: Baseline) -> bool:
    """Teachers and learners are compared whole. A world differs only in what the baseline names."""
    role = key.partition(".")[0]
    if role in ("teacher", "learner") or key == "environment._source_":
        return any(named.partition(".")[0] == role for named in baseline)
    return key in baseline or role in baseline


def _selected(traces: Sequence[Trace], baseline: Baseline) -> list[Trace]:
    known = ordered({key for trace in traces for key in trace.settings})
    for key, typed in baseline.items():
        if key == "seed":
            raise Refusal("--baseline seed: trials are paired by seed; name another setting")
        if key not in known:
            raise Refusal(f"{key}: these trials have no such setting; {suggestion(key, known)}")
        values = [group.cells[key].split(" (")[0] for group in split(traces, [key])]
        traces = [trace for trace in traces if _is_in(trace, {key: typed})]
        if not traces:
            others = ", ".join(filter(None, values))
            raise Refusal(f"nothing to pair: no trial has {key}={typed}; choose from {others}")
    return list(traces)


def _is_in(trace: Trace, baseline: Baseline) -> bool:
    own = trace.settings
    return all(key in own and _spells(typed, own[key]) for key, typed in baseline.items())


def _spells(typed: str, value: Any) -> bool:
    if type(value) in (int, float):
        with suppress(ValueError):
            return float(typed) == value
    return text(value) == (typed if isinstance(value, str) else typed.lower().replace(" ", ""))


def _cell(found: Interval) -> str:
    if found.seeds == 1 or found.mean != found.mean:
        return number(found.mean, sign="+")
    scale = max(abs(found.low), abs(found.high))
    mean, low, high = (number(value, like=scale, sign="+") for value in found[:3])
    return f"{mean} [{low}, {high}]"


def _notes(fewest_seeds: int, unpaired: int) -> list[str]:
    notes = ["Pairs are averaged within each seed, and the t interval is over the seeds."]
    if fewest_seeds == 1:
        notes.append("One seed is too few for an interval.")
    elif fewest_seeds < FEW_SEEDS:
        notes.append(f"{fewest_seeds} seeds are too few to rely on; use {FEW_SEEDS} or more.")
    if unpaired:
        notes.append(
            f"Left out, with no counterpart in the baseline: {counted(unpaired, 'trial')}."
        )
    return notes
