"""The arguments that `trs tune` and `trs attack` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from trs_cli.analysis.aims import Aim
from trs_cli.analysis.view import names_in
from trs_cli.cli.arguments import add_directions, add_overrides
from trs_cli.config import hydra_keys, overrides
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal, counted, say, suggestion
from trs_cli.search import spans
from trs_cli.search.scoring import Scorer
from trs_cli.store.metrics import METRICS, SERIES

MOST_TRIES, MOST_SEEDS = 10_000, 1_000


def add_search(parser: ArgumentParser, metric: str) -> None:
    parser.epilog = "A range is 'KEY=interval(A,B)', 'KEY=tag(log,interval(A,B))' or KEY=A,B,C."
    add_overrides(parser)
    add = parser.add_argument
    add("--metric", metavar="NAME", help=f"the one to search on; by default {metric}")
    add_directions(parser)
    add("--trials", type=int, default=24, metavar="N", help="the most settings to try (24)")
    about = "the seeds that each of them meets at first (3); the best go on to 30"
    add("--seeds", type=int, default=3, metavar="N", help=about)


def read_overrides(arguments: Namespace) -> tuple[Grid, Settings, list[spans.Span]]:
    """The grid of the user's configs, the settings that have one value, and the ranges."""
    composer = Composer(arguments.config_dir, arguments.config_name)
    ranges, words = spans.split(arguments.overrides, composer)
    hydra_keys.check_words(words)
    return Grid(composer), overrides.given(words, composer), ranges


def read_aim(arguments: Namespace, default: str, usual: Callable[[str], Aim]) -> Aim:
    """The metric and its direction. --maximize and --minimize also name the metric."""
    turned = [Aim(metric, True) for metric in names_in(arguments.maximize)]
    turned += [Aim(metric, False) for metric in names_in(arguments.minimize)]
    metric = arguments.metric or (turned[0].metric if turned else default)
    check_metric(metric)
    if len(set(turned)) > 1 or any(aim.metric != metric for aim in turned):
        raise Refusal(f"a search has one metric and one direction, such as --maximize {metric}")
    return turned[0] if turned else usual(metric)


def check_metric(metric: str) -> None:
    if metric not in METRICS and not metric.startswith(SERIES):
        raise Refusal(f"{metric}: no such metric; {suggestion(metric, METRICS)}")


def check_effort(arguments: Namespace, fewest_trials: int = 1) -> None:
    if not fewest_trials <= (trials := arguments.trials) <= MOST_TRIES:
        raise Refusal(f"--trials {trials}: should be from {fewest_trials} to {MOST_TRIES:,}")
    if not 1 <= arguments.seeds <= MOST_SEEDS:
        raise Refusal(f"--seeds {arguments.seeds}: should be from 1 to {MOST_SEEDS:,}")


def say_effort(scorer: Scorer) -> None:
    found = f", and found {scorer.reused:,} stored already" if scorer.reused else ""
    say(f"Ran {counted(scorer.ran, 'trial')} in the search{found}. Traces: {scorer.folder.path}")
