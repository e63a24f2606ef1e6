"""Draw the paper's Figures 1–5, curves over time, comparisons and the frontier, as PDF and PNG."""

from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

from trs_cli.analysis import figures
from trs_cli.analysis.caveats import caveats
from trs_cli.cli.arguments import (
    add_baseline,
    add_directions,
    add_figure_folder,
    add_selection,
    selection,
)
from trs_cli.core.messages import Refusal, say
from trs_cli.execution.pool import map_in_forks


def add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    add_baseline(parser, required=False)
    add_figure_folder(parser)
    about = "column (3.4 in, the default), page (7 in), or a length such as 3.25, 8.5cm or 234pt"
    parser.add_argument("--width", default="column", help=about)
    about = "leave out titles and notes, and print them for a paper's captions"
    parser.add_argument("--bare", action="store_true", help=about)
    add_drawing(parser)


def add_drawing(parser: ArgumentParser) -> None:
    add_directions(parser)
    about = f"draw only these figures: {', '.join(figures.KINDS)}"
    parser.add_argument("--only", default="", metavar="NAME,...", help=about)
    about = "a matplotlib style: a name such as grayscale, or an .mplstyle file"
    parser.add_argument("--style", help=about)
    about = "smooth curves over so many episodes; by default about K/25 or K/10"
    parser.add_argument("--window", type=int, metavar="N", help=about)


def execute(arguments: Namespace) -> None:
    (found, view), names, missing = selection(arguments), [], ""
    design = {name: getattr(arguments, name) for name in ("width", "style", "window", "bare")}
    design["baseline"] = dict(arguments.baseline)
    drawing = figures.Drawing(found.traces, view, arguments.only, **design)
    folder = arguments.out or found.folders[0].figures

    def save(kind: str) -> list[tuple[Path, str, str]]:
        pictures = drawing.pictures(kind)
        return [(p.save(folder), f"{p.caption} {p.notes}", p.missing_glyphs) for p in pictures]

    for path, caption, glyphs in chain.from_iterable(map_in_forks(save, drawing.kinds)):
        print(path, flush=True)
        names.append(path.name)
        missing += glyphs
        if arguments.bare:
            say(f"  {caption}")
    figures.fonts.warn_of(missing)
    if not names:
        raise Refusal(f"--only {arguments.only}: these trials give no such figure")
    if not arguments.only and not any(name.startswith("figure") for name in names):
        say("Figures 1–5 need trials at two budgets or more.")
    say("\n".join([*caveats(found.traces, view), "Each is there as a PNG too."]))
