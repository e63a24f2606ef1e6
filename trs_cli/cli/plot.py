"""Draw the paper's Figures 1–5, learning curves, comparisons and the frontier, as PDF and PNG."""

from argparse import ArgumentParser, Namespace

from trs_cli.analysis import figures
from trs_cli.cli.arguments import add_by, add_figure_folder, add_folders, results
from trs_cli.core.messages import say


def add_arguments(parser: ArgumentParser) -> None:
    add_folders(parser)
    add_by(parser)
    add_figure_folder(parser)


def execute(arguments: Namespace) -> None:
    found, names = results(arguments), []
    for picture in figures.draw(found.traces, arguments.by):
        print(picture.save(arguments.out or found.folders[0].figures), flush=True)
        names.append(picture.name)
    if not any(name.startswith("figure") for name in names):
        say("Figures 1–5 need trials at two budgets or more.")
    say("Each is there as a PNG too.")
