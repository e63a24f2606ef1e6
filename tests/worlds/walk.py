"""A user's own task, and targets for it."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Walk(gymnasium.Env):
    """It moves along a line, pays its place, and ends at the wall."""

    def __init__(self, actions=None, observations=None, flaw=None, pay=1.0):
        self.action_space = spaces.Box(0, 1) if actions == "box" else spaces.Discrete(2, start=5)
        self.observation_space = {
            None: spaces.Box(-np.inf, np.inf, (1,), float),
            "dict": spaces.Dict(place=spaces.Discrete(9), twice=spaces.Box(0, 99, (1, 1))),
            "image": spaces.Box(0, 1, (64, 64)),
        }[observations]
        self.stride, self.wall, self.colour, self.flaw, self.pay = 1.0, 4.0, 0.5, flaw, pay

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.is_late = 0.0, seed > 100  # the episodes before a trial have small seeds
        return self.seen(), {}

    def step(self, action):
        self.place += self.stride * (action - 5)
        reward = np.nan if self.flaw == "reward" and self.is_late else self.pay * self.place
        return self.seen(), reward, self.place >= self.wall, False, {}

    def seen(self):
        if isinstance(self.observation_space, spaces.Dict):
            return {"place": int(self.place), "twice": np.full((1, 1), 2 * self.place, "f")}
        is_flawed = self.flaw == "always" or (self.flaw == "observation" and self.is_late)
        return np.array([np.inf if is_flawed and self.place else self.place])


def forward(observations):
    return np.ones(len(observations), int)


def at_first(observations):
    return np.where(observations[:, 0] < 2, 1, -1)


def in_a_column(observations):
    return np.ones((len(observations), 1), int)


def too_high(observations):
    return np.full(len(observations), 2)


if "Walk-v0" not in gymnasium.registry:  # each command imports a user's module afresh
    gymnasium.register("Walk-v0", Walk, max_episode_steps=6)
    gymnasium.register("Endless-v0", Walk)
