"""The settings that no other beats in mismatch, average regret and stability at once."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.frontier import frontier, smallest_budgets
from trs_cli.cli import arguments as shared
from trs_cli.core.messages import say


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_selection(parser)
    about = "show instead the smallest budget at which each teacher reaches this mean mismatch"
    parser.add_argument("--mismatch", type=float, metavar="EPS", help=about)
    shared.add_format(parser)
    shared.add_figure_folder(parser)


def execute(arguments: Namespace) -> None:
    results, view = shared.selection(arguments)
    traces = results.traces
    if arguments.mismatch is not None:
        shared.show(smallest_budgets(traces, arguments.mismatch, view), arguments.format)
        return
    shared.show(frontier(traces, view), arguments.format)

    from trs_cli.analysis import figures  # matplotlib is slow to load

    for picture in figures.draw(traces, view, only=["frontier"]):
        say(f"Figure: {picture.save(arguments.out or results.folders[0].figures)}")
