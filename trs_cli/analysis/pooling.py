"""What the rows of a table are pooled over, and whether they can then be compared."""

from collections import defaultdict
from collections.abc import Sequence

from trs_cli.analysis.grouping import Group, are_alike, split, varies
from trs_cli.analysis.keys import POOLED, TERMS, is_world, text
from trs_cli.analysis.view import View
from trs_cli.core.messages import abridged


def pooling(groups: Sequence[Group], view: View) -> list[str]:
    """Say what the rows are pooled over, and warn if that differs between rows."""
    keys = pooled_keys(groups, view)
    notes = [f"Each row is pooled over {', '.join(map(view.name, keys))}."] if keys else []
    if unlike(groups, view.pool):
        differing = " and ".join(map(view.name, differing_keys(groups, view))) or "trials"
        notes.append(f"Warning: the rows differ in their {differing}; `trs compare` pairs them.")
    return notes


def pooled_keys(groups: Sequence[Group], view: View) -> list[str]:
    """The pooled keys that take several values within some group."""
    keys = dict.fromkeys([*POOLED, *view.pool])
    return [key for key in keys if any(varies(group.traces, key) for group in groups)]


def unlike(groups: Sequence[Group], pool: Sequence[str] = ()) -> bool:
    """Whether two groups in one environment pool different seeds, worlds or budgets."""
    return not are_alike(groups, conditions(groups, pool))


def conditions(groups: Sequence[Group], pool: Sequence[str]) -> list[str]:
    """The pooled keys in which fair rivals agree. A teacher's or learner's own may differ."""
    keys = dict.fromkeys([*POOLED, *(key for key in pool if is_world(key) or key in TERMS)])
    return [key for key in keys if groups and key not in groups[0].settings]


def comparable(groups: Sequence[Group], view: View) -> list[list[Group]]:
    """The groups in sets that pool the same seeds, worlds and budgets."""
    found, keys = defaultdict(list), conditions(groups, view.pool)
    for group in groups:
        found[group.mix(keys)].append(group)
    return list(found.values())


def differing_keys(groups: Sequence[Group], view: View) -> list[str]:
    return [key for key in conditions(groups, view.pool) if not are_alike(groups, [key])]


def row_cells(groups: Sequence[Group], view: View) -> list[dict[str, str]]:
    """Each row's settings as text, and its values of any pooled key in which the rows differ."""
    keys = differing_keys(groups, view)
    return [view.cells(group) | {key: values_in(group, key) for key in keys} for group in groups]


def values_in(group: Group, key: str) -> str:
    values = [part.settings[key] for part in split(group.traces, [key])]
    if key == "seed" and len(values) > 2 and values[-1] - values[0] == len(values) - 1:
        return f"{values[0]} to {values[-1]}"
    return abridged([text(value) for value in values if value is not None])
