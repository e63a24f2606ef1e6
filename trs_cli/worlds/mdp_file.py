"""An MDP from an `.npz` file."""

from dataclasses import dataclass
from typing import IO, Any
from zipfile import BadZipFile, ZipFile
from zlib import error as DamagedArchive

import numpy as np
from numpy.lib import format as npy
from numpy.random import Generator

from trs_cli.api import ANY_ACTION, MDP
from trs_cli.api.array_checks import check_mdp_shapes, checked_mdp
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
            stored = checked_mdp(self._mdp(arrays))
        except Refusal as refusal:
            raise Refusal(f"{self.path}: {refusal}") from None
        if stored.step_target is None:
            targets = np.atleast_2d(stored.target)
        else:
            targets = stored.step_target.reshape(-1, self.horizon, len(stored.initial))
        notes, (*_, states, actions) = self._notes(arrays, others), stored.rewards.shape
        targets = self.targets(states, actions, targets)
        return self.world(
            stored.models, stored.initial, targets, features=stored.features, notes=notes
        )

    def _read(self) -> tuple[dict[str, Any], list[str]]:
        """The arrays that have a meaning here, and the names of the others."""
        try:
            with ZipFile(self.path) as archive:
                members = {name.removesuffix(".npy"): name for name in archive.namelist()}
                names = [name for name in ARRAYS if name in members]
                self._check({name: _stand_in(archive.open(members[name])) for name in names})
                arrays = {name: npy.read_array(archive.open(members[name])) for name in names}
                return arrays, [name for name in members if name not in ARRAYS]
        except Refusal:
            raise
        except ValueError:
            raise Refusal("should hold plain arrays of numbers; pickles are not read") from None
        except (BadZipFile, IsADirectoryError, DamagedArchive, EOFError):
            raise Refusal("is not a whole .npz archive, as numpy.savez writes") from None

    def _mdp(self, arrays: dict[str, Any]) -> MDP:
        free: Any = {"target": np.broadcast_to(ANY_ACTION, arrays["initial"].size)}
        return MDP(**free | arrays, horizon=self.horizon)

    def _check(self, arrays: dict[str, Any]) -> None:
        """Check the arrays' names and shapes, before any of them is unpacked."""
        if missing := [name for name in NEEDED if name not in arrays]:
            raise Refusal(f"lacks {', '.join(missing)}; it should hold {', '.join(NEEDED)}")
        if self.target is None and not arrays.keys() & TARGETS:
            raise Refusal(
                "lacks target[S] or step_target[H,S]; add one, or give environment.target"
            )
        largest = max(arrays, key=lambda name: arrays[name].size)
        numbers = sum(array.size for array in arrays.values())
        ranges.check_size(numbers, f"{largest}{list(arrays[largest].shape)} and the other arrays")
        check_mdp_shapes(self._mdp(arrays))
        segments, *_, states, actions = arrays["rewards"].shape
        by_step = self.target is None and "step_target" in arrays
        self._check_size(segments, states, actions, by_step or arrays["rewards"].ndim == 4)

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


def _stand_in(member: IO[bytes]) -> Any:
    """An array of the shape that the member's header states, which takes no memory."""
    with member:
        first = npy.read_magic(member) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            member
        )
    if dtype.kind not in "biuf":
        raise ValueError(dtype)
    return np.broadcast_to(0.0, shape)
