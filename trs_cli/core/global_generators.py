"""The global generators of Python, NumPy and PyTorch, from which a plug-in may draw."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed(trial_seed: int) -> None:
    # Each gets another number, or Python's and NumPy's would share one stream.
    for_python, for_numpy, for_torch = np.random.SeedSequence([trial_seed, 1]).generate_state(3)
    random.seed(int(for_python))
    np.random.seed(for_numpy)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(int(for_torch))


@contextmanager
def kept() -> Iterator[None]:
    """Restore their states, so that a trial does not decide what its caller draws next."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        yield
