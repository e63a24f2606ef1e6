"""Run an environment, teacher and learner briefly, and report on each part of their contract."""

from argparse import ArgumentParser, Namespace

from trs_cli.cli.arguments import add_format, add_overrides, show
from trs_cli.messages import Refusal
from trs_cli.results.table import Answer, Table
from trs_cli.simulation.trial import Misfit
from trs_cli.sweep.composer import Composer
from trs_cli.sweep.contract import examine
from trs_cli.sweep.grid import Grid
from trs_cli.sweep.preflight import explain_misfit

BRIEFLY = "episodes=300"


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    add_format(parser)


def execute(arguments: Namespace) -> None:
    composer = Composer(arguments.config_dir)
    spec = Grid(composer).single([BRIEFLY, *arguments.overrides])
    try:
        verdicts = list(examine(spec))
    except Misfit as misfit:
        raise explain_misfit(misfit, spec, composer) from None
    rows = [
        {"Component": f"{role}={spec.settings[role]}", "Contract": part, "Verdict": verdict}
        for role, part, verdict, _ in verdicts
    ]
    table = Table(f"The contract, over {spec.settings['episodes']:,} episodes", rows)
    show(Answer([verdict._asdict() for verdict in verdicts], [table]), arguments.format)
    if failed := [f"{v.role}, {v.part}: {v.reason}" for v in verdicts if v.verdict == "failed"]:
        raise Refusal("\n".join(failed))
