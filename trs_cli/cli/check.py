"""Run an environment, teacher and learner briefly, and report on each part of their contract."""

from argparse import ArgumentParser, Namespace

from trs_cli.cli.arguments import add_format, add_overrides, show
from trs_cli.messages import Refusal
from trs_cli.results.table import Answer, Table
from trs_cli.simulation.trial import Misfit
from trs_cli.sweep import overrides
from trs_cli.sweep.composer import Composer
from trs_cli.sweep.contract import Verdict, examine
from trs_cli.sweep.grid import Grid
from trs_cli.sweep.preflight import explain_misfit
from trs_cli.sweep.spec import Spec

BRIEFLY = "episodes=300"
FOR_AN_MDP = {"environment": "random_mdp", "learner": "lsvi_nonstationary"}


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    add_format(parser)


def execute(arguments: Namespace) -> None:
    spec, verdicts = _examined(arguments.overrides, Composer(arguments.config_dir))
    rows = [
        {"Component": f"{role}={spec.settings[role]}", "Contract": part, "Verdict": verdict}
        for role, part, verdict, _ in verdicts
    ]
    table = Table(f"The contract, over {spec.settings['episodes']:,} episodes", rows)
    show(Answer([verdict._asdict() for verdict in verdicts], [table]), arguments.format)
    if failed := [f"{v.role}, {v.part}: {v.reason}" for v in verdicts if v.verdict == "failed"]:
        raise Refusal("\n".join(failed))


def _examined(words: list[str], composer: Composer) -> tuple[Spec, list[Verdict]]:
    """With the paper's bandit and learner, or where they do not fit, with those of an MDP."""
    named = overrides.given(words, composer)
    others = [f"{role}={option}" for role, option in FOR_AN_MDP.items() if role not in named]
    for defaults in ([], others):
        spec = Grid(composer).single([BRIEFLY, *defaults, *words])
        try:
            return spec, list(examine(spec))
        except Misfit as misfit:
            refusal = explain_misfit(misfit, spec, composer)
    raise refusal
