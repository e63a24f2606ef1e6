"""Checks on arrays that come from a user's file or plug-in."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trs_cli.core import ranges
from trs_cli.core.interfaces import MDP, Bandit, Floats, Ints
from trs_cli.core.messages import Breach

ROUNDING = 1e-9
SINGLE_PRECISION = 1e-5  # probabilities are often saved as float32

Shape = tuple[int | str, ...]  # a name stands for any positive length


def shaped(name: str, values: ArrayLike | None, shape: Shape) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise Breach(f"{name} should be an array of numbers, not {values!r:.40}")
    if array.ndim != len(shape) or not all(
        actual == wanted or (isinstance(wanted, str) and actual > 0)
        for actual, wanted in zip(array.shape, shape, strict=True)
    ):
        raise Breach(f"{name} has shape {list(array.shape)}, not [{', '.join(map(str, shape))}]")
    return array


def finite(name: str, values: ArrayLike | None, shape: Shape) -> Floats:
    array = shaped(name, values, shape).astype(float, copy=False)
    if not np.isfinite(array).all():
        raise Breach(f"{name} should be finite, but holds NaN or infinity")
    return array


def in_unit_range(
    name: str,
    values: ArrayLike | None,
    shape: Shape,
    episodes: Ints | None = None,
    part: str = "reward range",
) -> Floats:
    """Values in [0, 1], clipped where only rounding took them outside."""
    array = shaped(name, values, shape).astype(float, copy=False)
    if array.min() >= 0 and array.max() <= 1:
        return array
    outside = ~((array >= -ROUNDING) & (array <= 1 + ROUNDING))
    if outside.any():
        at = _first(outside)
        raise Breach(f"{name} holds {array[at]:g} {_place(at, episodes)}, outside [0, 1]", part)
    return array.clip(0.0, 1.0)


def distributions(
    name: str, values: ArrayLike | None, shape: Shape, episodes: Ints | None = None
) -> Floats:
    """Probabilities that sum to 1 along the last axis."""
    array = in_unit_range(name, values, shape, episodes, part="probabilities")
    sums = np.einsum("...i->...", array)
    wrong = np.abs(sums - 1) > SINGLE_PRECISION
    if wrong.any():
        at = _first(wrong)
        raise Breach(
            f"{name} sums to {sums[at]:g} {_place(at, episodes)}, not to 1", "probabilities"
        )
    return array


def action_indices(name: str, values: ArrayLike | None, shape: Shape, actions: int) -> Ints:
    array = shaped(name, values, shape)
    fractional = array.dtype.kind == "f" and (array != np.floor(array)).any()
    if fractional or array.min() < 0 or array.max() >= actions:
        raise Breach(f"{name} should hold whole numbers from 0 to {actions - 1}")
    return array.astype(np.intp, copy=False)


def checked_bandit(bandit: Bandit) -> Bandit:
    """The same bandit, its target as [J, P]."""
    probes = finite("probes", bandit.probes, ("P", "p"))
    _check_count("actions", bandit.actions, 2, ranges.MAX_ACTIONS)
    _check_count("context dimensions", probes.shape[1], 1, ranges.MAX_CONTEXT_DIM)
    if bandit.features not in ("concatenated", "interaction"):
        raise Breach(f"features should be concatenated or interaction, not {bandit.features!r}")
    shape = ("J", len(probes))
    target = action_indices("target", np.atleast_2d(bandit.target), shape, bandit.actions)
    return replace(bandit, probes=probes, target=target)


def checked_mdp(mdp: MDP) -> MDP:
    """The same MDP, its distributions normalised to double precision."""
    rewards = in_unit_range("rewards", mdp.rewards, ("M", "S", "A"))
    _, states, actions = rewards.shape
    _check_count("states", states, 1, ranges.MAX_STATES)
    _check_count("actions", actions, 2, ranges.MAX_ACTIONS)
    _check_count("steps", mdp.horizon, 1, ranges.MAX_HORIZON)
    in_unit_range("discount", mdp.discount, ())
    transitions = distributions("transitions", mdp.transitions, (*rewards.shape, states))
    initial = distributions("initial", mdp.initial, (states,))
    target_shape: Shape = ("J", states) if np.ndim(mdp.target) == 2 else (states,)
    if mdp.features is not None:
        mdp = replace(mdp, features=finite("features", mdp.features, (states, actions, "d")))
    return replace(
        mdp,
        transitions=transitions / transitions.sum(axis=-1, keepdims=True),
        rewards=rewards,
        initial=initial / initial.sum(),
        target=action_indices("target", mdp.target, target_shape, actions),
    )


def _check_count(noun: str, count: int, least: int, most: int) -> None:
    if not least <= count <= most:
        raise Breach(f"there should be from {least} to {most:,} {noun}, not {count:,}")


def _first(flags: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(np.argmax(flags), np.shape(flags)))


def _place(at: tuple[int, ...], episodes: Ints | None) -> str:
    if episodes is not None:
        return f"in episode {episodes[at[0]] + 1}"
    return f"at {list(at)}" if at else "in all"
