"""Tune every teacher against one learner under one budget, and report each on other seeds."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from trs_cli.analysis.caveats import about_intervals, about_metrics, caveats
from trs_cli.analysis.comparison import difference, partners
from trs_cli.analysis.grouping import Group
from trs_cli.analysis.summary import cell, of_detection, subject, with_companions
from trs_cli.analysis.table import Answer, number, with_interval
from trs_cli.analysis.view import DEFAULT_VIEW, SPENT, names_in
from trs_cli.cli.arguments import show
from trs_cli.cli.tune import add_search, check_search
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.core.messages import say
from trs_cli.search.attack import Attack
from trs_cli.search.objective import Tried, as_words


def add_arguments(parser: ArgumentParser) -> None:
    add_search(parser, "mismatch")
    about = "the teachers to try; by default all, with those in your conf/teacher"
    parser.add_argument("--teachers", default="", metavar="NAME,...", help=about)


def execute(arguments: Namespace) -> None:
    check_search(arguments, metric := arguments.metric or "mismatch")
    grid = Grid(Composer(arguments.config_dir, arguments.config_name))
    attack = Attack(
        grid, arguments.overrides, names_in(arguments.teachers), metric, arguments.seeds
    )
    ranked = attack.judge(attack.tune(arguments.trials))
    show(_answer(ranked, metric, attack), "text")
    say(f"\nNext: trs aggregate {attack.folder}, or trs report {attack.folder}")
    point = ranked[0].point | attack.terms
    print(f"\n{shlex.join([*as_words(point), *attack.objective.other_rows])}")


def _answer(ranked: Sequence[Tried], metric: str, attack: Attack) -> Answer:
    view, traces = DEFAULT_VIEW, [trace for tried in ranked for trace in tried.traces]
    others = with_companions(
        ["mismatch", "taught", "average_regret", *of_detection(traces)], traces
    )
    shown, rows, found = list(dict.fromkeys([metric, *others])), [], []
    for tried in ranked:
        group, settings = Group({}, tried.traces), as_words(tried.point)[1:]
        found.append(group.interval(metric))
        rows.append(
            {"teacher": tried.traces[0].config["teacher"]}
            | {name: cell(group, name, view) for name in shown}
            | {metric: with_interval(found[-1]), SPENT: number(group.spending)}
            | {"Settings": " ".join(word.removeprefix("teacher.") for word in settings)}
        )
    notes = [*_lead(ranked, metric), *about_intervals(found), *attack.reasons()]
    notes += about_metrics(traces, shown, view) + caveats(traces, view)
    title = f"Each teacher at its best, with {' '.join(as_words(attack.terms))}"
    return Answer([], [view.table(title + subject(traces, view), rows, notes)])


def _lead(ranked: Sequence[Tried], metric: str) -> list[str]:
    """Whether the first teacher is shown to beat the next, on the same seeds."""
    first, second = (tried.traces[0].config["teacher"] for tried in ranked[:2])
    paired = partners([*ranked[0].traces, *ranked[1].traces], {"teacher": second}, DEFAULT_VIEW)
    if len(paired) < len(ranked[0].traces):
        return []
    gap = difference(Group({}, ranked[0].traces), paired, metric, "mean")
    verdict = "" if gap.low > 0 or gap.high < 0 else ", which may be chance"
    return [
        f"On seeds that the search did not see, {first} less {second} is "
        f"{with_interval(gap, '+')}{verdict}."
    ]
