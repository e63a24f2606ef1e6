"""Running one trial, and writing its trace with all that describes it."""

import platform
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from importlib import metadata
from typing import Any, BinaryIO

from trs_cli.audit.measurement import Measurement
from trs_cli.config.recipe import Recipe
from trs_cli.core import fingerprint
from trs_cli.inputs.recorder import watched
from trs_cli.store import corrections
from trs_cli.store.writer import write_trace
from trs_cli.teachers.none import NoTeacher
from trs_cli.trial.budget import Budget
from trs_cli.trial.trial import Trial

LIBRARIES = (  # every trace records the versions of those that are installed
    *("trs-cli", "numpy", "numba", "scipy", "pandas", "pyarrow", "hydra-core"),
    *("daqp", "piqp", "gymnasium", "scikit-learn", "stable-baselines3", "torch"),
)
CAVEATS = ("caveat", "teacher_caveat")


def run_trial(recipe: Recipe, sink: BinaryIO, **objects: Any) -> None:
    """Run the trial and write its trace, which records the inputs that it really read."""
    untaught = partial(_untaught, recipe) if recipe.terms.budget > 0 and not objects else None
    with watched(recipe.modules, recipe.data) as inputs, ExitStack() as closing:
        description = _description(recipe)
        trial = closing.enter_context(recipe.build(**objects))
        measured = Measurement(
            trial, recipe.block_size, recipe.steps, untaught, recipe.limit, recipe.audited
        )

        def findings() -> dict[str, Any]:
            found, hidden = measured.findings(), recipe.private.hidden
            found |= {key: found[key] and hidden(found[key]) for key in CAVEATS}
            found["notes"] = list(map(hidden, found["notes"]))
            return found | {"inputs": {hidden(key): value for key, value in inputs().items()}}

        write_trace(sink, description, measured.blocks(), findings)


def _untaught(recipe: Recipe) -> Trial:
    return replace(recipe, terms=Budget(0.0)).build(teacher=NoTeacher())


def _description(recipe: Recipe) -> dict[str, Any]:
    private = {key: fingerprint.of_value(value)[:4] for key, value in recipe.private.values.items()}
    readers = [slot for slot, part in recipe.parts.items() if part.modules or part.data]
    return {
        "id": recipe.id,
        "config": recipe.settings,
        "sources": {
            slot: p.fingerprint() if p.data else p.planned for slot, p in recipe.parts.items()
        },
        "versions": _versions(),
        "every": recipe.every,
        "revision": corrections.REVISION,
        "lineage": {"defaults": recipe.defaults, "private": private, "readers": readers},
    }


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
