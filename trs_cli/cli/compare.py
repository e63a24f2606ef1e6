"""Differences from a baseline, paired on the same worlds, with a 95% interval over seeds."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.comparison import compare
from trs_cli.cli.arguments import add_baseline, add_format, add_selection, selection, show


def add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    add_baseline(parser, required=True)
    add_format(parser)


def execute(arguments: Namespace) -> None:
    found, view = selection(arguments)
    show(compare(found.traces, dict(arguments.baseline), view), arguments.format)
