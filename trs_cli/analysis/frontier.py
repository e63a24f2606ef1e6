"""The TRS frontier of the paper's Definition 1, among the settings that were tried."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trs_cli.analysis.grouping import BUDGET, Group, caveats, pooling, row_keys, split, text, worlds
from trs_cli.analysis.statistics import undominated
from trs_cli.analysis.summary import subject
from trs_cli.analysis.table import HEADINGS, Answer, Table, number
from trs_cli.store.trace import Trace

AXES = ("mismatch", "average_regret", "stability")


def pareto_set(groups: Sequence[Group]) -> list[Group]:
    points = np.array([[group.mean(metric) for metric in AXES] for group in groups])
    kept = undominated(np.nan_to_num(points))  # one episode has no stability
    return [group for group, keep in zip(groups, kept, strict=True) if keep]


def frontier(traces: Sequence[Trace], by: Sequence[str] = ()) -> Answer:
    keys = row_keys(traces, by)
    tried = [split(world.traces, keys) for world in worlds(traces, keys)]
    best = [group for groups in tried for group in pareto_set(groups)]
    notes = [
        "No other setting beats these in one mean without losing in another: "
        f"{len(best)} of the {sum(map(len, tried))} tried.",
        *(["Each environment has its own frontier."] if len(tried) > 1 else []),
        *pooling(best),
        *caveats(traces),
    ]
    rows = [group.cells | _cells(group) for group in best]
    table = Table("The TRS frontier" + subject(traces), rows, notes)
    return Answer([group.settings | _means(group) for group in best], [table])


def smallest_budgets(traces: Sequence[Trace], mismatch: float, by: Sequence[str] = ()) -> Answer:
    """For each teacher, the smallest budget tried whose mean mismatch is at most the given one."""
    keys = list(dict.fromkeys([*row_keys(traces, by), "teacher"]))
    records, rows = [], []
    for teacher in split(traces, [key for key in keys if key != BUDGET]):
        budgets = split(teacher.traces, [BUDGET])
        enough = [group for group in budgets if group.mean("mismatch") <= mismatch]
        shown = enough[0] if enough else min(budgets, key=lambda group: group.mean("mismatch"))
        budget = shown.settings[BUDGET]
        outcome = {"reached": bool(enough), BUDGET: budget if enough else None}
        records.append(teacher.settings | outcome | _means(shown))
        verdict = text(budget) if enough else f"none; closest at {text(budget)}"
        rows.append(teacher.cells | {BUDGET: verdict} | _cells(shown))
    title = f"The smallest budget tried that reaches a mismatch of {mismatch:g}{subject(traces)}"
    return Answer(records, [Table(title, rows, pooling(split(traces, keys)) + caveats(traces))])


def _means(group: Group) -> dict[str, Any]:
    means = {metric: group.mean(metric) for metric in (*AXES, "cost")}
    return means | {"trials": len(group.traces), "accounting": group.accounting}


def _cells(group: Group) -> dict[str, str]:
    means = {HEADINGS[metric]: number(group.mean(metric)) for metric in AXES}
    return means | {"Cost/K": number(group.spending)}
