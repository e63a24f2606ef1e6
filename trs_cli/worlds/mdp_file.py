"""An MDP from an `.npz` file."""

from dataclasses import dataclass
from zipfile import BadZipFile
from zlib import error as DamagedArchive

from numpy.lib.npyio import NpzFile
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.array_checks import checked_mdp
from trs_cli.core.interfaces import MDP
from trs_cli.core.messages import Refusal
from trs_cli.worlds.drifting_mdp import TeachableMDP

ARRAYS = ("transitions", "rewards", "initial", "target")


@dataclass(frozen=True)
class MDPFile(TeachableMDP):
    path: ranges.DataFile

    def build(self, episodes: int, rng: Generator) -> MDP:
        try:
            stored = checked_mdp(self._read())
        except Refusal as refusal:
            raise Refusal(f"{self.path}: {refusal}") from None
        return self._world(stored.models, stored.initial, default_target=stored.target)

    def _read(self) -> MDP:
        try:
            with self.path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
                if missing := [name for name in ARRAYS if name not in archive]:
                    raise Refusal(f"lacks {', '.join(missing)}; it should hold {', '.join(ARRAYS)}")
                transitions, rewards, initial, target = (archive[name] for name in ARRAYS)
                return MDP(transitions, rewards, initial, target, self.horizon)
        except Refusal:
            raise
        except ValueError:
            raise Refusal("should hold plain arrays of numbers; pickles are not read") from None
        except (BadZipFile, DamagedArchive, EOFError):
            raise Refusal("is not a whole .npz archive, as numpy.savez writes") from None
