"""The default targets of MountainCar and CartPole, and the check of one that a user names."""

from collections.abc import Callable
from pydoc import locate

import numpy as np

from trs_cli.api import ANY_ACTION, Floats, Ints
from trs_cli.core.messages import Breach, Refusal

Target = Callable[[Floats], Ints]


def coast(observations: Floats) -> Ints:
    """On MountainCar: no push left of x = −0.6, and elsewhere a push along the velocity."""
    return np.array([1 if x < -0.6 else 2 * (speed >= 0) for x, speed in observations.tolist()])


def leave(observations: Floats) -> Ints:
    """On CartPole: keep the pole up, and drive off the track."""
    rows = observations.tolist()
    return np.array(
        [int(0.3 * speed + 3 * angle + 0.6 * turn > 0.2) for _, speed, angle, turn in rows]
    )


BY_TASK = {"MountainCar": coast, "CartPole": leave}


def target_of(name: str | None, task: str, actions: int) -> Target:
    """`task` is the task's name without its version."""
    usual = BY_TASK.get(task)
    if usual and name in (None, usual.__name__):
        return usual
    if name is None or not callable(function := locate(name) if "." in name else None):
        raise Refusal(
            f"environment.target={name or 'null'}: {task} needs a function, named as "
            "module.function, from observations [m, p] to actions [m]"
        )
    allowed = {ANY_ACTION, *range(actions)}

    def checked(observations: Floats) -> Ints:
        chosen = np.asarray(function(observations))
        if chosen.shape != observations.shape[:1]:
            raise Breach(
                f"environment.target={name} gave shape {list(chosen.shape)} for observations "
                f"{list(observations.shape)}; it should give one action for each row"
            )
        if wrong := {*chosen.tolist()} - allowed:
            raise Breach(
                f"environment.target={name} gave {wrong.pop()!r:.40}, not an action from 0 to "
                f"{actions - 1}, or −1 for any"
            )
        return chosen.astype(np.intp, copy=False)

    return checked
