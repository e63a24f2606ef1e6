"""Run a trial or a sweep, and store a trace of each trial."""

import shlex
from argparse import ArgumentParser, Namespace

from trs_cli.analysis.summary import summarise
from trs_cli.cli.arguments import add_overrides, show
from trs_cli.config import overrides
from trs_cli.config.composer import Composer, as_refusals
from trs_cli.config.grid import Grid
from trs_cli.core.messages import counted, say
from trs_cli.execution import preflight
from trs_cli.execution.multirun import plan_multirun
from trs_cli.execution.runner import Run

MOST_ROWS = 60  # of a table that ends a run
INFO = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    add = parser.add_argument
    add("--multirun", "-m", action="store_true", help="run every combination of listed values")
    add("--cfg", "-c", choices=["job", "hydra", "all"], help="show the config instead of running")
    add("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    add("--package", "-p", help="with --cfg: show this part only")
    add("--info", "-i", nargs="?", const="all", choices=INFO, help="show how Hydra composes")
    add("--help", "-h", action="store_true", help="show the groups and settings")
    add("--hydra-help", action="store_true", help="show Hydra's own groups and flags")


def execute(arguments: Namespace) -> None:
    composer, words = Composer(arguments.config_dir), arguments.overrides
    if arguments.help or arguments.hydra_help or arguments.info:
        return _ask_hydra(composer, arguments)
    plan = plan_multirun(words, composer) if arguments.multirun else Grid(composer).plan(words)
    if arguments.cfg:
        return _ask_hydra(composer, arguments)

    run = Run(plan, arguments.typed)
    if plan.options.dry_run:
        print(run.outline())
    preflight.check_disk(run.missing, run.folder)
    if not plan.options.dry_run:
        _finish(run)
    return None


def _finish(run: Run) -> None:
    answer, folder = summarise(run.finish()), shlex.quote(str(run.folder.path))
    if len(answer.records) <= MOST_ROWS:
        show(answer, "text")
    stored = f", and found {len(run.stored):,} stored already" if run.stored else ""
    say(f"\nRan {counted(len(run.missing), 'trial')}{stored}. Traces: {run.folder.traces}")
    say(f"Next: trs aggregate {folder}, trs plot {folder} or trs report {folder}")


def _ask_hydra(composer: Composer, arguments: Namespace) -> None:
    hydra, parser = composer.hydra, ArgumentParser(add_help=False)
    add_arguments(parser)
    words = arguments.overrides = overrides.for_hydra(arguments.overrides)
    with as_refusals():
        if arguments.help:
            hydra.app_help("config", parser, arguments)
        elif arguments.hydra_help:
            hydra.hydra_help("config", parser, arguments)
        elif arguments.info:
            hydra.show_info(arguments.info, "config", words)
        else:
            hydra.show_cfg("config", words, arguments.cfg, arguments.package, arguments.resolve)
