"""The settings that no other beats in mismatch, average regret and stability at once."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.frontier import frontier, smallest_budgets
from trs_cli.cli.arguments import (
    add_directions,
    add_figure_folder,
    add_format,
    add_selection,
    selection,
    show,
)
from trs_cli.core.messages import say


def add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    about = "show instead the smallest budget at which each teacher reaches this mean mismatch"
    parser.add_argument("--mismatch", type=float, metavar="EPS", help=about)
    add_directions(parser)
    add_format(parser)
    add_figure_folder(parser)


def execute(arguments: Namespace) -> None:
    found, view = selection(arguments)
    traces = found.traces
    if arguments.mismatch is not None:
        show(smallest_budgets(traces, arguments.mismatch, view), arguments.format)
        return
    show(frontier(traces, view), arguments.format)

    from trs_cli.analysis import figures  # matplotlib is slow to load

    for picture in figures.draw(traces, view, only=["frontier", "limit"]):
        say(f"Figure: {picture.save(arguments.out or found.folders[0].figures)}")
