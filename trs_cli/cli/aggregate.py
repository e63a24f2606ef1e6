"""Rebuild Table 1 from stored traces: each metric's mean and deviation, by budget."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.summary import list_trials, summarise
from trs_cli.cli.arguments import add_by, add_folders, add_format, results, show


def add_arguments(parser: ArgumentParser) -> None:
    add_folders(parser)
    add_by(parser)
    parser.add_argument("--trials", action="store_true", help="print a row for each trial")
    add_format(parser)


def execute(arguments: Namespace) -> None:
    traces = results(arguments).traces
    answer = list_trials(traces) if arguments.trials else summarise(traces, arguments.by)
    show(answer, arguments.format)
