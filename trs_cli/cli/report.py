"""Write the tables, comparisons, frontier, theory checks and figures as one HTML file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from trs_cli.analysis.report import report
from trs_cli.cli.arguments import add_baseline, add_by, add_folders, results
from trs_cli.core.messages import Refusal


def add_arguments(parser: ArgumentParser) -> None:
    add_folders(parser)
    add_baseline(parser, required=False)
    add_by(parser)
    about = "by default report.html in the first DIR"
    parser.add_argument("--out", type=Path, metavar="FILE", help=about)


def execute(arguments: Namespace) -> None:
    found = results(arguments)
    path = arguments.out or found.folders[0].path / "report.html"
    if path.is_dir():
        raise Refusal(f"--out {path}: is a folder; name a file, such as {path / 'report.html'}")
    page = report(found, dict(arguments.baseline), arguments.by)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")
    print(path)
