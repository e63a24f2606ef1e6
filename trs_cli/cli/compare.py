"""Differences from a baseline, paired on the same worlds, with a 95% t interval over seeds."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.comparison import compare
from trs_cli.cli.arguments import add_baseline, add_by, add_folders, add_format, results, show


def add_arguments(parser: ArgumentParser) -> None:
    add_folders(parser)
    add_baseline(parser, required=True)
    add_by(parser)
    add_format(parser)


def execute(arguments: Namespace) -> None:
    traces = results(arguments).traces
    show(compare(traces, dict(arguments.baseline), arguments.by), arguments.format)
