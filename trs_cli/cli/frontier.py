"""The settings that no other beats in mismatch, average regret and stability at once."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.frontier import frontier, smallest_budgets
from trs_cli.analysis.grouping import row_keys
from trs_cli.cli import arguments as shared
from trs_cli.core.messages import Refusal, say


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_folders(parser)
    about = "show instead the smallest budget at which each teacher reaches this mean mismatch"
    parser.add_argument("--mismatch", type=float, metavar="EPS", help=about)
    shared.add_by(parser)
    shared.add_format(parser)
    shared.add_figure_folder(parser)


def execute(arguments: Namespace) -> None:
    if arguments.mismatch is not None and not 0 <= arguments.mismatch <= 2:
        raise Refusal(f"--mismatch {arguments.mismatch:g}: a mismatch lies between 0 and 2")
    results = shared.results(arguments)
    traces, by = results.traces, arguments.by
    if arguments.mismatch is not None:
        shared.show(smallest_budgets(traces, arguments.mismatch, by), arguments.format)
        return
    shared.show(frontier(traces, by), arguments.format)

    from trs_cli.analysis.figures import rivals  # matplotlib is slow to load

    for picture in rivals.frontier(traces, row_keys(traces, by)):
        say(f"Figure: {picture.save(arguments.out or results.folders[0].figures)}")
