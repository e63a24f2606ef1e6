"""One Gymnasium task, with flat observations, whose options and physics can be changed."""

import warnings
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv

from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.worlds.gymnasium_table import make


class Setting(NamedTuple):
    options: dict[str, Any]  # for gymnasium.make
    physics: dict[str, Any]  # attributes of the task


class Task:
    """It is made again only when its options change."""

    def __init__(self, name: str, options: dict[str, Any], horizon: int | None) -> None:
        self._name, self._limit = name, {"max_episode_steps": horizon} if horizon else {}
        self._make(options)
        self.actions, self.horizon, self.space = self._checked_shape()
        self.family = self.env.spec.name

    def set(self, setting: Setting) -> Any:
        """Returns the environment."""
        if setting.options != self._options:
            self.close()
            self._make(setting.options)
            actions, horizon, space = self._checked_shape()
            if (actions, horizon, space.shape) != (self.actions, self.horizon, self.space.shape):
                raise Refusal(
                    "every segment of environment.options should have the observations, the "
                    "actions and the time limit of the first"
                )
        task = self.env.unwrapped
        for name in setting.physics:
            self._usual.setdefault(name, self.attribute(name))
        for name, value in (self._usual | setting.physics).items():
            setattr(task, name, value)
        if isinstance(task, CartPoleEnv) and self._usual:  # it works these out only once
            task.total_mass = task.masspole + task.masscart
            task.polemass_length = task.masspole * task.length
        return self.env

    def attribute(self, name: str) -> Any:
        """Its value before any physics were set."""
        task = self.env.unwrapped
        if not hasattr(task, name):
            known = [n for n in dir(task) if type(getattr(task, n, None)) is float]
            raise Refusal(f"environment.physics: no attribute {name}; {suggestion(name, known)}")
        return self._usual.get(name, getattr(task, name))

    def close(self) -> None:
        self.env.close()

    def _make(self, options: dict[str, Any]) -> None:
        with warnings.catch_warnings(action="ignore"):  # Gymnasium repeats its errors as warnings
            env = make(self._name, {"disable_env_checker": True} | options | self._limit)
        if not (isinstance(space := env.observation_space, spaces.Box) and len(space.shape) == 1):
            _check_size(space)
            env = gymnasium.wrappers.FlattenObservation(env)
        if isinstance(env.action_space, spaces.Discrete) and (first := env.action_space.start):
            from_zero = spaces.Discrete(env.action_space.n)
            env = gymnasium.wrappers.TransformAction(env, lambda a: a + first, from_zero)
        self.env, self._options, self._usual = env, options, dict[str, Any]()

    def _checked_shape(self) -> tuple[int, int, spaces.Box]:
        actions, observations = self.env.action_space, self.env.observation_space
        if not isinstance(actions, spaces.Discrete) or not 2 <= actions.n <= ranges.MAX_ACTIONS:
            raise Refusal(
                f"its actions are {actions}; they should be Discrete, from 2 to "
                f"{ranges.MAX_ACTIONS:,} of them, and not continuous"
            )
        _check_size(observations)
        if not 0 < (horizon := self.env.spec.max_episode_steps or 0) <= ranges.MAX_STEPS:
            raise Refusal(
                f"has no time limit of {ranges.MAX_STEPS:,} or less; set environment.horizon"
            )
        precision = np.float64 if observations.dtype == np.float64 else np.float32
        low, high = (end.astype(precision) for end in (observations.low, observations.high))
        return int(actions.n), horizon, spaces.Box(low, high, dtype=precision)


def _check_size(space: spaces.Space[Any]) -> None:
    if not space.is_np_flattenable:
        raise Refusal(f"its observations, {space}, have no fixed length")
    if (size := spaces.flatdim(space)) > ranges.MAX_CONTEXT_DIM:
        raise Refusal(f"an observation has {size:,} numbers; the limit is {ranges.MAX_CONTEXT_DIM}")
