"""Warnings that the model of a log may mislead. No single seed can give them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from trs_cli.analysis.grouping import split
from trs_cli.analysis.statistics import of_resamples
from trs_cli.analysis.table import number
from trs_cli.analysis.view import View
from trs_cli.store.trace import Trace

MATTERS = 0.02  # a difference between two rewards, as a share of the larger


def about_logs(traces: Sequence[Trace], view: View) -> Iterator[str]:
    votes = defaultdict(list)
    for trace in traces:
        for doubt, is_raised in trace.findings.get("doubts", {}).items():
            votes[doubt].append(is_raised)
    yield from (f"Warning: {doubt}." for doubt, raised in votes.items() if fmean(raised) >= 0.5)
    yield from _disagreements(traces, view)


def _disagreements(traces: Sequence[Trace], view: View) -> Iterator[str]:
    """Where a teacher changed the actions, the two rewards are of different ones."""
    logs = [t for t in traces if "estimated_reward" in t.columns and not t.findings["redirects"]]
    for group in split(logs, view.keys(logs)) if logs else ():
        modelled, estimated = group.mean("average_reward"), group.mean("estimated_reward")
        gaps = [
            (t.config["seed"], t.metric("estimated_reward") - t.metric("average_reward"))
            for t in group.traces
        ]
        gap = of_resamples(gaps, "mean")
        if (gap.low > 0 or gap.high < 0) and abs(gap.value) > MATTERS * max(modelled, estimated):
            learner, teacher = (
                view.name(group.traces[0].config[k]) for k in ("learner", "teacher")
            )
            yield (
                f"Warning: with the teacher {teacher}, {learner} earns {number(modelled)} a round "
                f"in the model, but {number(estimated)} by the log's real rewards; "
                "try another environment.model or environment.segments."
            )
