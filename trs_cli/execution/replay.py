"""Playing a few stored trials again, to learn whether a user's part has changed unseen."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Refusal, counted, say
from trs_cli.execution.session import Session
from trs_cli.store.folder import Folder, trace_or_problem
from trs_cli.store.metrics import OF_THE_LIMIT
from trs_cli.store.trace import Trace, read_trace

SHARE = 1 / 20  # of a part's stored trials, and at least one
TOLERANCE = 1e-9  # of a metric; another processor may round otherwise

Stored = tuple[Recipe, Trace]


def outdated(stored: Sequence[Stored], folder: Folder, session: Session) -> set[str]:
    """The ids of the stored trials that must run again. Their traces are moved aside.

    Each part is checked once in a command and folder. If one of its trials differs, all go.
    """
    by_part = defaultdict(list)
    for recipe, trace in stored:
        for part in _outside_parts(recipe):
            if (folder, part) not in session.checked and trace.path not in session.written:
                by_part[part].append((recipe, trace))
    session.checked |= {(folder, part) for part in by_part}
    sample = {pair[0].id: pair for trials in by_part.values() for pair in _sample(trials)}
    changed: dict[str, str] = {}
    for recipe in _differing(list(sample.values()), folder, session) if sample else ():
        changed |= _outside_parts(recipe)
    if not changed:
        return set()

    traces = [trace for trace in map(trace_or_problem, folder.files()) if isinstance(trace, Trace)]
    moved = {t.id for t in traces if _has_any(t, changed) and folder.set_aside(t.id)}
    say(
        f"{' or '.join(changed.values())} no longer gives what is stored: something that it reads "
        f"has changed, or it is not seeded. Moved {counted(len(moved), 'trace')} to {folder.aside}."
    )
    return moved


def _outside_parts(recipe: Recipe) -> dict[str, str]:
    """The names, by fingerprint, of the parts that run code from outside this package."""
    parts = [part for part in recipe.parts.values() if part.modules]
    return {part.planned: f"{part.slot}={recipe.settings[part.slot]}" for part in parts}


def _sample(trials: Sequence[Stored]) -> list[Stored]:
    """The oldest trial of each setting in turn, since the oldest are the likeliest to differ."""
    by_setting = defaultdict(list)
    for recipe, trace in sorted(trials, key=lambda pair: pair[1].path.stat().st_mtime_ns):
        by_setting[repr(recipe.settings | {"seed": 0})].append((recipe, trace))
    count = math.ceil(SHARE * len(trials))
    settings = list(by_setting.values())[:: max(1, len(by_setting) // count)]
    return list(filter(None, chain(*zip_longest(*settings))))[:count]


def _differing(sample: Sequence[Stored], folder: Folder, session: Session) -> list[Recipe]:
    session.start(folder)
    recipes = [replace(recipe, limit=False, audited=False) for recipe, _ in sample]
    with tempfile.TemporaryDirectory(prefix=".replay-", dir=folder.path) as path:
        (scratch := Folder(Path(path))).traces.mkdir()
        if errors := session.run(recipes, scratch, quietly=True):
            error = next(iter(errors.values()))
            raise Refusal(f"a stored trial failed when it was played again to check it:\n{error}")
        return [r for r, then in sample if not _agree(read_trace(scratch.trace_path(r.id)), then)]


def _agree(now: Trace, then: Trace) -> bool:
    """In every metric but those of the limit, which a replay does not compute."""
    names = (now.metrics.keys() | then.metrics.keys()) - {*OF_THE_LIMIT}
    new, old = ([trace.metric(name) for name in names] for trace in (now, then))
    return bool(np.allclose(new, old, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True))


def _has_any(trace: Trace, parts: Container[str]) -> bool:
    readers = trace.details.get("lineage", {}).get("readers", ())
    return any(trace.sources[slot] in parts for slot in readers)
