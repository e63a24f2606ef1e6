"""Measure the TRS paper's quantities in stored trials, and check its lemmas against them."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.theory import FINDINGS, examine
from trs_cli.cli.arguments import add_format, add_selection, selection, show
from trs_cli.store.metrics import METRICS


def add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser, statistics=["mean"])  # the claims are about expectations
    add_format(parser)


def execute(arguments: Namespace) -> None:
    found, view = selection(arguments, [*FINDINGS, *METRICS])
    show(examine(found.traces, view), arguments.format)
