"""Table 1 for any trials, and the trials one by one."""

from collections.abc import Sequence
from typing import Any

from trs_cli.analysis import published
from trs_cli.analysis.grouping import Group, caveats, ordered, pooling, row_keys, split, varying
from trs_cli.analysis.table import HEADINGS, Answer, Table, number, plus_minus
from trs_cli.core.interfaces import ROLES
from trs_cli.store.trace import METRICS, Trace


def summarise(traces: Sequence[Trace], by: Sequence[str] = ()) -> Answer:
    groups = split(traces, row_keys(traces, by))
    rows = [group.cells | {"Trials": str(len(group.traces))} | _cells(group) for group in groups]
    title = "Mean ± standard deviation" if len(traces) > len(groups) else "One trial a row"
    tables = [Table(title + subject(traces), rows, pooling(groups) + caveats(traces))]
    if printed := [
        group.cells | {HEADINGS[metric]: plus_minus(*pair) for metric, pair in figures.items()}
        for group in groups
        if (figures := published.figures(group))
    ]:
        tables.append(Table("Published, for comparison: Table 1 of the TRS paper", printed))
    return Answer([_record(group) for group in groups], tables)


def list_trials(traces: Sequence[Trace]) -> Answer:
    """People are shown only the settings that vary."""
    keys = ordered({key for trace in traces for key in trace.config})
    shown = ordered({*varying([trace.config for trace in traces]), "seed"})
    records, rows = [], []
    for group in split(traces, [*shown, *keys]):
        for trace in group.traces:
            extra = {"accounting": group.accounting, "trial": trace.id}
            records.append({key: trace.config.get(key) for key in keys} | trace.metrics | extra)
            cells = Group({key: trace.config.get(key) for key in shown}, [trace]).cells
            rows.append(cells | {HEADINGS[name]: number(trace.metrics[name]) for name in METRICS})
    return Answer(records, [Table("One trial a row" + subject(traces), rows, caveats(traces))])


def subject(traces: Sequence[Trace]) -> str:
    """The choices that all the trials share, for a title."""
    shared = [
        "no teacher" if group.settings == {"teacher": "none"} else group.label
        for key in (*ROLES, "episodes")
        for group in split(traces, [key])
        if len(group.traces) == len(traces)
    ]
    return f": {', '.join(shared)}" if shared else ""


def _cells(group: Group) -> dict[str, str]:
    return (
        {HEADINGS[m]: plus_minus(group.mean(m), group.deviation(m)) for m in published.METRICS}
        | {HEADINGS[m]: number(group.mean(m)) for m in ("mismatch_sup", "stability_sup")}
        | {"Cost/K": number(group.spending)}
    )


def _record(group: Group) -> dict[str, Any]:
    record = group.settings | {"trials": len(group.traces)}
    for metric in METRICS:
        record |= {metric: group.mean(metric), f"{metric}_std": group.deviation(metric)}
    record["accounting"] = group.accounting
    for metric, (mean, deviation) in published.figures(group).items():
        record |= {f"published_{metric}": mean, f"published_{metric}_std": deviation}
    return record
