"""Keeping a search off the rows of a table that its results will be reported on."""

from collections.abc import Sequence
from typing import NamedTuple

from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal
from trs_cli.search.objective import Objective
from trs_cli.search.spans import Span


class Holdout(NamedTuple):
    """The settings that select each side's rows. Both are empty if new seeds give new data."""

    searched: Settings
    reported: Settings


def hold_out(objective: Objective, spans: Sequence[Span] = ()) -> Holdout:
    """Search on the first third of a table that is played in order, whatever the seed."""
    recipes = objective.at_end(0, spans, {})
    worlds = {recipe.parts["environment"]: recipe.settings["episodes"] for recipe in recipes}
    tables = [
        part for part in worlds if not part.is_plugin and hasattr(part.factory, "rows_in_order")
    ]
    ranges = [part.make().rows_in_order(worlds[part]) for part in tables]
    if not (played := min(filter(None, ranges), key=len, default=None)):
        return Holdout({}, {})
    if (third := len(played) // 3) == 0 or any(span.key == "episodes" for span in spans):
        raise Refusal(
            "a table is tuned on the first third of its rows, so it needs 3 or more, "
            "and episodes cannot be tuned"
        )
    reported = {"environment.skip": played[third]}
    if "episodes" in objective.settings:
        reported["episodes"] = min(worlds.values()) - third
    objective.grid.say_once(
        f"Tuning plays the first {third:,} rows, and leaves the rest for your results."
    )
    return Holdout({"episodes": third}, reported)
