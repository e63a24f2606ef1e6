"""An MDP from an `.npz` file."""

from dataclasses import dataclass
from typing import Any
from zipfile import BadZipFile
from zlib import error as DamagedArchive

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.random import Generator

from trs_cli.api import ANY_ACTION, MDP
from trs_cli.api.array_checks import checked_mdp
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal
from trs_cli.worlds.drifting_mdp import TeachableMDP

NEEDED = ("transitions", "rewards", "initial")
TARGETS = ("target", "step_target")
ARRAYS = (*NEEDED, *TARGETS, "features")


@dataclass(frozen=True)
class MDPFile(TeachableMDP):
    path: ranges.DataFile

    def build(self, episodes: int, rng: Generator) -> MDP:
        try:
            arrays, others = self._read()
            self._check_names(arrays)
            free: Any = {"target": np.full(arrays["initial"].size, ANY_ACTION)}
            stored = checked_mdp(MDP(**free | arrays, horizon=self.horizon))
        except Refusal as refusal:
            raise Refusal(f"{self.path}: {refusal}") from None
        if stored.step_target is None:
            targets = np.atleast_2d(stored.target)
        else:
            targets = stored.step_target.reshape(-1, self.horizon, len(stored.initial))
        notes = self._notes(arrays, others)
        return self._world(
            stored.models, stored.initial, targets, features=stored.features, notes=notes
        )

    def _read(self) -> tuple[dict[str, Any], list[str]]:
        """The arrays that have a meaning here, and the names of the others."""
        try:
            with self.path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
                arrays = {name: np.asarray(archive[name]) for name in ARRAYS if name in archive}
                return arrays, [name for name in archive if name not in ARRAYS]
        except ValueError:
            raise Refusal("should hold plain arrays of numbers; pickles are not read") from None
        except (BadZipFile, DamagedArchive, EOFError):
            raise Refusal("is not a whole .npz archive, as numpy.savez writes") from None

    def _check_names(self, arrays: dict[str, Any]) -> None:
        if missing := [name for name in NEEDED if name not in arrays]:
            raise Refusal(f"lacks {', '.join(missing)}; it should hold {', '.join(NEEDED)}")
        if self.target is None and not arrays.keys() & TARGETS:
            raise Refusal(
                "lacks target[S] or step_target[H,S]; add one, or give environment.target"
            )

    def _notes(self, arrays: dict[str, Any], others: list[str]) -> list[str]:
        notes = [f"{other} is not read; the names are {', '.join(ARRAYS)}." for other in others]
        if self.target is None and "target" in arrays:
            if "step_target" in arrays:
                notes.append("step_target is read in place of target.")
            elif len(targets := np.atleast_2d(arrays["target"])) > 1:
                notes.append(
                    f"target{list(targets.shape)} is read as {len(targets)} moving targets, one "
                    "for each equal stretch of the episodes. For a target at each step, name the "
                    "array step_target."
                )
        return [f"{self.path.name}: {note}" for note in notes]
