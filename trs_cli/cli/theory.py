"""Measure the TRS paper's quantities in stored trials, and check its lemmas against them."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis.theory import examine
from trs_cli.cli.arguments import add_by, add_folders, add_format, results, show


def add_arguments(parser: ArgumentParser) -> None:
    add_folders(parser)
    add_by(parser)
    add_format(parser)


def execute(arguments: Namespace) -> None:
    show(examine(results(arguments).traces, arguments.by), arguments.format)
