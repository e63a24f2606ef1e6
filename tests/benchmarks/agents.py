"""Agents and simulators, inside trs and alone."""

import time
from importlib.util import find_spec

import gymnasium
import numpy as np

import trs_cli
from tests.benchmarks.measure import fresh_run, show, typical

STATES, ACTIONS, HORIZON, EPISODES = 10, 3, 5, 2048


class RandomMDP(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (STATES,))
    action_space = gymnasium.spaces.Discrete(ACTIONS)

    def __init__(self):
        self.rng, self.one_hot = np.random.default_rng(0), np.eye(STATES, dtype=np.float32)
        self.sums = self.rng.dirichlet(np.full(STATES, 0.5), (STATES, ACTIONS)).cumsum(axis=-1)
        self.means = self.rng.random((STATES, ACTIONS))

    def reset(self, seed=None, options=None):
        self.state = self.h = 0
        return self.one_hot[0], {}

    def step(self, action):
        reward = float(self.rng.random() < self.means[self.state, action])
        self.state = self.sums[self.state, action, :-1].searchsorted(self.rng.random())
        self.h += 1
        return self.one_hot[self.state], reward, self.h == HORIZON, False, {}


def timed(work):
    def measure():
        began = time.process_time()
        work()
        return 1e6 * (time.process_time() - began) / (EPISODES * HORIZON)

    work()  # compiles and imports
    return measure


def deep():
    """CPU time a step of PPO at its defaults, in an MDP of ten states"""
    if not find_spec("stable_baselines3"):
        return show("left out", "run make deep first")
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    words = f"environment=random_mdp environment.states={STATES} episodes={EPISODES}"
    found = typical(
        5,
        inside=timed(lambda: trs_cli.simulate(*words.split(), "learner=sb3", "teacher=reactive")),
        # The trial ends before the update that would follow its last step.
        alone=timed(
            lambda: PPO("MlpPolicy", RandomMDP(), device="cpu", seed=0).learn(
                EPISODES * HORIZON,
                lambda *names: names[0]["self"].num_timesteps < EPISODES * HORIZON,
            )
        ),
    )
    show("alone", f"{found['alone']:.0f} µs")
    return show("in trs", f"{found['inside']:.0f} µs, {found['inside'] / found['alone']:.2f} times")


def simulator():
    """CPU time a step of MountainCar, and memory"""

    def bare(steps=100_000):
        env, began = gymnasium.make("MountainCar-v0"), time.process_time()
        for step in range(steps):
            if step % 200 == 0:
                env.reset()
            env.step(step % 3)
        return 1e6 * (time.process_time() - began) / steps

    def taught():
        began = time.process_time()
        trace = trs_cli.simulate("environment=simulator", "episodes=2000")
        return 1e6 * (time.process_time() - began) / trace.target_steps.sum()

    taught()  # compiles
    found = typical(bare=bare, taught=taught)
    show("Gymnasium's step", f"{found['bare']:.1f} µs")
    show(
        "sarsa under reactive",
        f"{found['taught']:.1f} µs, {found['taught'] / found['bare']:.2f} times",
    )
    for episodes in (1_000, 30_000):
        used = fresh_run(f"environment=simulator episodes={episodes} workers=1")
        show(f"{episodes:,} episodes", f"{used.megabytes:.0f} MB")
