"""Which teachers an attack tries, and with which of the settings that were typed."""

from collections.abc import Sequence

from trs_cli.analysis.keys import is_teachers_own
from trs_cli.config.grid import Grid
from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal
from trs_cli.search.spans import Span

OF_A_CLASS = ("teacher._target_", "teacher.name")  # typed, these go to the typed teacher alone


def teachers(
    grid: Grid, victim: Settings, given: Settings, names: Sequence[str], ranges: Sequence[Span]
) -> dict[str, Settings]:
    """By name, each teacher with those of the given settings that it has."""
    typed = [given["teacher"]] if "teacher" in given else []
    if not names and typed in ([], ["plugin"]):
        names = [name for name in grid.composer.options("teacher") if name != "plugin"]
    pinned = {key: given[key] for key in given if is_teachers_own(key) and key != "teacher"}
    of_class = {key: pinned.pop(key) for key in OF_A_CLASS if key in pinned}
    keys = [*pinned, *(span.key for span in ranges)]
    found, used = {}, set(of_class if typed else ())
    for name in dict.fromkeys(name for name in [*names, *typed] if name != "none"):
        choice = {"teacher": name} | (of_class if name in typed else {})
        taken = grid.taken(victim | choice, keys)
        found[name] = choice | {key: value for key, value in pinned.items() if key in taken}
        used |= taken
    if not found:
        raise Refusal("none is the control; name another teacher")
    if unused := [key for key in [*keys, *of_class] if key not in used]:
        raise Refusal(f"{unused[0]}: none of these teachers has such a setting")
    return found
