"""Which trials belong in one row, and what to call it."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trs_cli.core.interfaces import ROLES, Floats
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.store.trace import Trace

BUDGET, SEGMENTS, DRIFT = "teacher.budget", "environment.segments", "environment.drift"
POOLED = ("seed", SEGMENTS, DRIFT)  # as in the paper's Table 1
_ORDER = ("environment", "episodes", "learner", "teacher", "seed")

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Group:
    settings: dict[str, Any]  # the values that its trials share
    traces: list[Trace]

    def values(self, metric: str) -> Floats:
        return np.array([trace.metrics[metric] for trace in self.traces])

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())

    def deviation(self, metric: str) -> float:
        return float(self.values(metric).std(ddof=1)) if len(self.traces) > 1 else math.nan

    @property
    def spending(self) -> float:
        """The mean cost of an episode."""
        return self.mean("cost") / self.traces[0].config["episodes"]

    @property
    def accounting(self) -> str:
        return str(self.traces[0].findings["accounting"])

    @property
    def cells(self) -> dict[str, str]:
        """The settings as text."""
        cells = {
            key: text(value) if key in self.traces[0].settings else ""
            for key, value in self.settings.items()
        }
        if "teacher" in cells and self.accounting != "eq. 4":
            cells["teacher"] += f" ({self.accounting})"
        return cells

    @property
    def label(self) -> str:
        """Options by their name alone, and other settings as key=value."""
        return ", ".join(
            cell if key in ROLES else f"{_short(key)}={cell}"
            for key, cell in self.cells.items()
            if cell
        )


def split(traces: Iterable[Trace], keys: Sequence[str]) -> list[Group]:
    members = defaultdict(list)
    for trace in traces:
        members[identity(trace.settings, keys)].append(trace)
    return [
        Group({key: members[shared][0].settings.get(key) for key in keys}, members[shared])
        for shared in sorted(members)
    ]


def row_keys(traces: Sequence[Trace], by: Sequence[str] = ()) -> list[str]:
    """The keys asked for, every other that varies and is not pooled, and the budget."""
    known = ordered({key for trace in traces for key in trace.config})
    for key in by:
        if key not in known:
            raise Refusal(f"{key}: these trials have no such setting; {suggestion(key, known)}")
    others = [key for key in varying([trace.config for trace in traces]) if key not in POOLED]
    return list(dict.fromkeys([*by, *ordered([*others, *edited(traces), BUDGET])]))


def edited(traces: Sequence[Trace]) -> list[str]:
    """The `_source_` key of each role in which one component has several versions."""
    found = []
    for role in ROLES:
        name, source = [role, f"{role}._target_", f"{role}.path"], f"{role}._source_"
        versions = {identity(trace.settings, [*name, source]) for trace in traces}
        if len(versions) > len({version[:-1] for version in versions}):
            found.append(source)
    return found


def varying(trials: Sequence[Settings]) -> list[str]:
    """A key such as learner.window counts only if it varies for one and the same learner."""
    found = []
    for key in ordered({key for settings in trials for key in settings}):
        role, dot, _ = key.partition(".")
        first: dict[Any, Any] = {}
        for settings in trials:
            value = settings.get(key)
            if first.setdefault(settings[role] if dot else None, value) != value:
                found.append(key)
                break
        else:
            if key in (BUDGET, "teacher.schedule") and len(set(first.values())) > 1:
                found.append(key)  # every teacher has these
    return found


def ordered(keys: Iterable[str]) -> list[str]:
    return sorted(keys, key=lambda key: (_ORDER.index(key.partition(".")[0]), key == BUDGET, key))


def is_world(key: str) -> bool:
    """Results on different values of these keys answer different questions."""
    return key.partition(".")[0] in ("environment", "episodes")


def worlds(traces: Iterable[Trace], keys: Sequence[str]) -> list[Group]:
    return split(traces, [key for key in keys if is_world(key)])


def identity(settings: Settings, keys: Iterable[str]) -> tuple[Any, ...]:
    """These keys' values in a form that hashes and sorts, whatever their types."""
    values = (settings.get(key) for key in keys)
    return tuple(
        (1, v) if type(v) in (int, float) else (2 * (v != "none"), text(v)) for v in values
    )


def text(value: Any) -> str:
    """As it would be typed in an override."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def caveats(traces: Sequence[Trace]) -> list[str]:
    """What must be said wherever these trials are shown."""
    notes = {
        f"{key} differs: code or data changed between runs. Run the older command again."
        for key in edited(traces)
    }
    for trace in traces:
        if trace.findings["accounting"] != "eq. 4":
            notes.add(f"{trace.config['teacher']} pays per pull, a weaker accounting than eq. 4.")
        if caveat := trace.findings["caveat"]:
            notes.add(f"{trace.config['learner']}: {caveat}.")
    return sorted(notes)


def pooling(groups: Sequence[Group]) -> list[str]:
    """Says what the rows are pooled over, and if they are not pooled over the same."""
    keys = [key for key in POOLED if any(len(split(group.traces, [key])) > 1 for group in groups)]
    notes = [f"Each row is pooled over {', '.join(keys)}."] if keys else []
    if unlike(groups):
        notes.append("The rows differ in their seeds, segments or drift; `trs compare` pairs them.")
    return notes


def unlike(groups: Sequence[Group]) -> bool:
    """Whether two groups in one environment pool different seeds, segments or drifts."""
    free = [key for key in POOLED if key not in groups[0].settings]
    mixes = defaultdict(set)
    for group in groups:
        mix = frozenset(identity(trace.config, free) for trace in group.traces)
        mixes[group.traces[0].config["environment"]].add(mix)
    return any(len(found) > 1 for found in mixes.values())


def _short(key: str) -> str:
    symbols = {BUDGET: "C/K", SEGMENTS: "M", DRIFT: "η", "episodes": "K"}
    return symbols.get(key) or key.rpartition(".")[2].strip("_")
