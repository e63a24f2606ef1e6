"""The Gymnasium environment that an agent trains in, and the greenlet in which it waits."""

from typing import Any

import gymnasium
import numpy as np
from greenlet import getcurrent, greenlet
from gymnasium import spaces
from numpy.random import Generator

from trs_cli.api import Floats
from trs_cli.core.messages import Breach

RESET, STEP = "reset", "step"  # the calls in which an agent can be waiting


class TrialEnv(gymnasium.Env[Any, Any]):
    """It knows no world. It hands each call to the trial, and returns what the trial answers."""

    def __init__(self, observation_space: spaces.Box, actions: int, seed: int) -> None:
        self.observation_space = observation_space
        self.action_space = spaces.Discrete(actions, seed=seed)
        self._trial = getcurrent()
        self._first: Floats | None = None  # the episode's first observation, until a step is taken
        self._is_running = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        super().reset(seed=seed)
        if not self._is_running:
            self._first, self._is_running = self._trial.switch(RESET, None), True
        if self._first is None:
            raise Breach(
                "the agent called env.reset() in mid-episode; it must play each to its end"
            )
        return self._first.copy(), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Any]:
        if not self._is_running:
            raise Breach("the agent called env.step() outside an episode; call env.reset() first")
        self._first = None
        observation, reward, terminated, truncated = self._trial.switch(STEP, action)
        self._is_running = not (terminated or truncated)
        return observation.copy(), reward, terminated, truncated, {}


class AgentLoop:
    """The trial's side of the environment."""

    def __init__(self, agent: Any, observed: Any, actions: int, seeds: Generator) -> None:
        like, (low, high) = observed.points[0], observed.bounds
        space = spaces.Box(low, high, like.shape, like.dtype, seeds.spawn(1)[0])
        self.env = TrialEnv(space, actions, int(seeds.integers(2**31)))
        self.actions, self.name = actions, type(agent).__name__
        self.training = greenlet(agent.train)
        self.call: str | None = None  # in which it waits; None once `train` has returned
        self.action: Any = None

    def action_at(self, observation: Floats, episode: int) -> int:
        if self.call == RESET:
            self.resume(observation)
        if self.call is None:
            raise Breach(
                f"{self.name}.train() returned in episode {episode + 1}, before the trial's end; "
                "let it go on for ever, since the trial ends it",
                "runs",
            )
        action = np.asarray(self.action).tolist()  # which may be a tensor
        if action not in range(self.actions):
            raise Breach(
                f"the agent played {action!r:.40} in episode {episode + 1}, not an action from 0 "
                f"to {self.actions - 1}"
            )
        return int(action)

    def end(self) -> None:
        """Raise GreenletExit in the agent. Otherwise its frames would keep its model alive."""
        self.training.throw()

    def resume(self, answer: Any) -> None:
        """Let the agent run until it waits again. The first answer is the argument of `train`."""
        request = self.training.switch(answer)
        self.call, self.action = (None, None) if self.training.dead else request
