"""Every figure that some trials can give."""

from collections.abc import Iterator, Sequence

from trs_cli.analysis.figures import budgets, curves, rivals
from trs_cli.analysis.figures.style import Picture
from trs_cli.analysis.grouping import row_keys
from trs_cli.store.trace import Trace


def draw(traces: Sequence[Trace], by: Sequence[str] = ()) -> Iterator[Picture]:
    """One at a time, so that only one is in memory."""
    keys = row_keys(traces, by)
    for kind in (
        budgets.against_budget,
        budgets.trade_off,
        budgets.seed_paths,
        curves.learning_curves,
        curves.regret_growth,
        rivals.comparison,
        rivals.frontier,
    ):
        yield from kind(traces, keys)
