"""Write the tables, the figures and how to make them again, as one HTML file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from trs_cli.analysis.report import report
from trs_cli.cli.arguments import add_baseline, add_selection, selection
from trs_cli.cli.plot import add_drawing
from trs_cli.core.messages import Refusal
from trs_cli.store.folder import atomically


def add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    add_baseline(parser, required=False)
    about = "by default report.html in the first DIR"
    parser.add_argument("--out", type=Path, metavar="FILE", help=about)
    about = "also embed the plug-ins' source files"
    parser.add_argument("--sources", action="store_true", help=about)
    add_drawing(parser)


def execute(arguments: Namespace) -> None:
    found, view = selection(arguments)
    path = arguments.out or found.folders[0].path / "report.html"
    if path.is_dir():
        raise Refusal(f"--out {path}: is a folder; name a file, such as {path / 'report.html'}")
    design = {name: getattr(arguments, name) for name in ("only", "style", "window")}
    page = report(found, dict(arguments.baseline), view, arguments.sources, **design)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomically(path) as file:
        file.write(page.encode())
    print(path)
