"""Episodes that are played before a trial: they give the probes, and check the physics."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trs_cli.api import ANY_ACTION, Floats, Ints, array_checks
from trs_cli.core.messages import Refusal
from trs_cli.worlds.simulator.task import Setting, Task

Controller = Callable[[Floats], Ints]


class Episodes(NamedTuple):
    observations: Floats  # [steps, p], those that were acted on
    rewards: Floats  # [steps]
    mean_return: float


def at_random(observations: Floats) -> Ints:
    return np.full(len(observations), ANY_ACTION)


def play(task: Task, setting: Setting, controller: Controller, count: int) -> Episodes:
    """The same for every seed of a trial. Where any action will do, one is drawn."""
    env, rng, observations, rewards = task.set(setting), np.random.default_rng(0), [], []
    for seed in range(count):
        observation, _ = env.reset(seed=seed)
        for _ in range(task.horizon):
            seen = array_checks.finite("the task's observation", observation, task.space.shape)
            observations.append(seen.copy())
            if (action := int(controller(seen[None])[0])) == ANY_ACTION:
                action = int(rng.integers(task.actions))
            observation, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            if terminated or truncated:
                break
    paid = array_checks.finite("the task's reward", rewards, (len(rewards),))
    return Episodes(np.array(observations), paid, float(paid.sum() / count))


def check_effect(task: Task, setting: Setting, name: str, target: Controller) -> None:
    """An attribute counts if the episodes change with it, or if the task cannot do without it."""

    def outcome(value: object) -> list[list[float]]:
        changed = setting._replace(physics=setting.physics | {name: value})
        played = [play(task, changed, controller, 2) for controller in (target, at_random)]
        return [np.append(each.observations, each.rewards).tolist() for each in played]

    given = outcome(setting.physics[name])
    if given == outcome(task.attribute(name)):
        try:
            is_read = given != outcome(None)
        except Exception:  # whatever None has caused
            is_read = True
        if not is_read:
            raise Refusal(f"environment.physics: {name} has no effect on the task's episodes")
