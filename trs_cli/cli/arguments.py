"""The arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from trs_cli.analysis.formats import FORMATS, render
from trs_cli.analysis.table import Answer
from trs_cli.core.messages import say
from trs_cli.store.collection import Collection, collect


def add_folders(parser: ArgumentParser) -> None:
    about = "output folders; by default the one under outputs/ that was written last"
    parser.add_argument("folders", nargs="*", metavar="DIR", help=about)
    about = "go on without trials that are missing, failed or damaged"
    parser.add_argument("--allow-partial", action="store_true", help=about)


def add_by(parser: ArgumentParser) -> None:
    about = "give pooled settings rows of their own: seed, environment.segments, environment.drift"
    parser.add_argument("--by", nargs="+", action="extend", default=[], metavar="KEY", help=about)


def add_format(parser: ArgumentParser) -> None:
    about = "csv and json carry full precision"
    parser.add_argument("--format", choices=FORMATS, default="text", help=about)


def add_baseline(parser: ArgumentParser, required: bool) -> None:
    def setting(word: str) -> tuple[str, str]:
        key, equals, value = word.partition("=")
        if not equals:
            raise ArgumentTypeError(f"{word} should be KEY=VALUE, such as teacher.budget=0")
        return key.strip(), value.strip()

    parser.add_argument(
        "--baseline",
        action="append",
        default=[],
        type=setting,
        required=required,
        metavar="KEY=VALUE",
        help="the trials to compare the others with; repeat it to narrow them down",
    )


def add_figure_folder(parser: ArgumentParser) -> None:
    about = "the folder for figures; by default figures/ in the first DIR"
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for trs run")
    about = "your own config files; by default ./conf"
    parser.add_argument("--config-dir", "-cd", type=Path, metavar="DIR", help=about)


def results(arguments: Namespace) -> Collection:
    if strays := [word for word in arguments.by if Path(word, "traces").is_dir()]:
        arguments.folders += strays  # named after --by, which takes any number of words
        arguments.by = [word for word in arguments.by if word not in strays]
    return collect(arguments.folders, arguments.allow_partial)


def show(answer: Answer, style: str) -> None:
    print(render(answer, style))
    if style in ("csv", "json"):
        for note in dict.fromkeys(note for table in answer.tables for note in table.notes):
            say(note)
