"""Find the best values in the given ranges, or the least that reaches a goal, on seeds apart."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial

from trs_cli.analysis.caveats import caveats
from trs_cli.analysis.keys import text
from trs_cli.analysis.table import Answer, Table
from trs_cli.cli.arguments import add_overrides, show
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal, counted, listed, say, suggestion
from trs_cli.search import spans, strategies
from trs_cli.search.objective import Objective, Tried, as_words
from trs_cli.search.saving import Saved
from trs_cli.store.metrics import METRICS, SERIES, definition

MOST_TRIES, MOST_SEEDS, ROWS = 10_000, 1_000, 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "A range is 'KEY=interval(A,B)', 'KEY=tag(log,interval(A,B))' or KEY=A,B,C."
    add_search(parser, "average_regret")
    add = parser.add_argument
    add("--until", metavar="GOAL", help="find the least value that reaches it: 'mismatch<=0.2'")
    add("--save", metavar="NAME", help="write the answer as a config option of this name")


def add_search(parser: ArgumentParser, metric: str) -> None:
    """Add the arguments that `trs attack` takes too."""
    add_overrides(parser)
    add = parser.add_argument
    add("--metric", metavar="NAME", help=f"the one to make best; by default {metric}")
    add("--trials", type=int, default=24, metavar="N", help="the most settings to try (24)")
    add("--seeds", type=int, default=3, metavar="N", help="the seeds for each of them (3)")


def check_search(arguments: Namespace, metric: str, fewest_trials: int = 1) -> None:
    if metric not in METRICS and not metric.startswith(SERIES):
        raise Refusal(f"{metric}: no such metric; {suggestion(metric, METRICS)}")
    if not fewest_trials <= (trials := arguments.trials) <= MOST_TRIES:
        raise Refusal(f"--trials {trials}: should be from {fewest_trials} to {MOST_TRIES:,}")
    if not 1 <= arguments.seeds <= MOST_SEEDS:
        raise Refusal(f"--seeds {arguments.seeds}: should be from 1 to {MOST_SEEDS:,}")


def execute(arguments: Namespace) -> None:
    grid = Grid(Composer(arguments.config_dir, arguments.config_name))
    ranges, words = spans.split(arguments.overrides, grid.composer)
    goal = None if arguments.until is None else strategies.Goal.read(arguments.until)
    metric = goal.metric if goal else arguments.metric or "average_regret"
    _check(arguments, metric, ranges)
    objective = Objective(grid, ranges, words, metric, arguments.seeds)
    if len(objective.words) < len(words):
        say("Tuning has seeds of its own, and leaves yours for the results that you report.")
    keys = [span.key for span in ranges]

    def saved(point: dict[str, object]) -> Saved:
        return Saved.of(arguments.save, [*objective.words, *as_words(point)], keys, grid)

    if arguments.save is not None:  # a bad name is refused before the work
        saved(objective.applicable({span.key: span.at(0) for span in objective.spans}))
    seeds, most = objective.seeds, arguments.trials
    say(f"Trying up to {most:,} settings on {counted(len(seeds), 'seed')} from {seeds[0]}.")
    answer = _least(objective, goal, most) if goal else _best(objective, most)
    stored = len({trace.id for tried in objective.tried for trace in tried.traces}) - objective.ran
    found = f", and found {stored:,} stored already" if stored else ""
    say(f"Ran {counted(objective.ran, 'trial')}{found}. Traces: {objective.folder}")
    if arguments.save is not None:
        (option := saved(answer.point)).write(shlex.join(arguments.typed))
        say(
            f"Wrote {option.path}. Next: trs run {' '.join([option.choice, *objective.other_rows])}"
        )
    print(f"\n{shlex.join([*as_words(answer.point), *objective.other_rows])}")


def _check(arguments: Namespace, metric: str, ranges: Sequence[spans.Span]) -> None:
    if not ranges:
        raise Refusal("nothing to tune; give a range, such as 'learner.discount=interval(0.9,1)'")
    check_search(arguments, metric, 2 if arguments.until else 1)
    if arguments.metric not in (None, metric):
        raise Refusal(f"--metric {arguments.metric}: --until names its own metric; give only one")
    if arguments.until and (len(ranges) > 1 or not ranges[0].ordered):
        raise Refusal("--until takes one range of numbers, such as 'teacher.budget=interval(0,1)'")


def _measure(objective: Objective, points: Sequence[Settings]) -> list[Tried]:
    """Score the points, and print a line for each."""
    done, found = len(objective.tried), objective.measure(points)
    for number, tried in enumerate(found, done + 1):
        outcome = "failed" if tried.failure else f"{objective.metric} {tried.score:.4g}"
        say(f"{number:>3}. {' '.join(as_words(tried.point))}: {outcome}")
    return found


def _best(objective: Objective, most: int) -> Tried:
    """Search the ranges for the best score, print the top settings, and return the first."""
    search = strategies.search(objective.spans, most, objective.sign, objective.applicable)
    tried = list(strategies.explore(partial(_measure, objective), [search]))
    _report_failures(tried)
    best, *_ = ranked = objective.best(tried)
    note = "The best of many tries looks better than it is: report it on other seeds."
    _show(f"The best of {counted(len(ranked), 'setting')}", ranked[:ROWS], objective, note)
    if len(ranked) > 1 and ranked[-1].score == best.score:
        say(f"Warning: every setting gave the same {objective.metric}.")
        return best
    for span, end in strategies.edges(ranked, best, objective.spans):
        say(
            f"Warning: the best {span.key}, {text(best.point[span.key])}, lies at the "
            f"{'upper' if end else 'lower'} edge of its range; a wider one may hold a better value."
        )
    return best


def _least(objective: Objective, goal: strategies.Goal, most: int) -> Tried:
    """Search one range for the least value that reaches the goal; print and return it."""
    (span,) = objective.spans
    misses, meets = strategies.least(partial(_measure, objective), span, goal, most)
    _report_failures(objective.tried)
    nearest = min(objective.tried, key=goal.miss)
    if meets is None:
        raise Refusal(
            f"no value of {span.key} tried from {text(span.at(0))} to {text(span.at(1))} reaches "
            f"{goal}; the nearest is {nearest.score:.4g}, at {as_words(nearest.point)[0]}"
        )
    note = "Other seeds put the threshold a little higher or lower."
    shown = [tried for tried in (misses, meets) if tried]
    _show(f"The least {span.key} that reaches {goal}", shown, objective, note)
    if misses is None:
        say("Warning: the lower edge of the range reaches the goal already.")
    return meets


def _report_failures(tried: Sequence[Tried]) -> None:
    """List the settings that failed. Refuse if all did."""
    failed = [own for own in tried if own.failure]
    if len(failed) == len(tried):
        first = " ".join(as_words(failed[0].point))
        raise Refusal(f"every setting failed, such as {first}:\n{failed[0].failure}")
    if failed:
        lines = [
            f"{' '.join(as_words(own.point))}: {own.failure.splitlines()[-1]}" for own in failed
        ]
        say(f"{counted(len(failed), 'setting')} failed:\n{listed(lines, len(lines))}")


def _show(title: str, shown: Sequence[Tried], objective: Objective, note: str) -> None:
    rows = [
        {s.key: text(tried.point.get(s.key, "")) for s in objective.spans}
        | {
            "Trials": str(len(tried.traces)),
            definition(objective.metric).heading: f"{tried.score:.4g}",
        }
        for tried in shown
    ]
    notes = [note, *caveats([trace for tried in shown for trace in tried.traces])]
    show(Answer([], [Table(title, rows, notes)]), "text")
