"""The base class of the wrappers' settings. A wrapper fits the worlds that its base fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trs_cli.api import WITH_A_MODEL, LearnerTraits


@dataclass
class Wrapper:
    base: Any  # any learner, not yet started

    forgets_after = math.inf  # by itself

    @property
    def fits(self) -> Sequence[str]:
        """Most wrappers count visits, which a simulator's states do not allow."""
        return [kind for kind in LearnerTraits.of(self.base).fits if kind in WITH_A_MODEL]
