"""Running trials and commands in tests."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.store.trace import MEASURES, METRICS, Trace

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "trs_cli"]


@cache
def grid():
    return Grid(Composer())


def build(overrides, **objects):
    return grid().single(overrides.split()).build(**objects)


def columns(trial, block_size=None):
    blocks = list(trial.blocks(block_size))
    return {name: np.concatenate([block[name] for block in blocks]) for name in MEASURES}


def run(overrides, block_size=None, **objects):
    return columns(build(overrides, **objects), block_size)


def assert_close(found, expected, tolerance=1e-9):
    for name in MEASURES:
        np.testing.assert_allclose(found[name], expected[name], atol=tolerance, err_msg=name)


def separately(words, **options):
    """`trs` in a process of its own."""
    return subprocess.run([*COMMAND, *words.split()], capture_output=True, text=True, **options)


def made_up(config, **metrics):
    """A stored trial with chosen settings and metrics."""
    config = {
        "environment": "world",
        "episodes": 100,
        "learner": "pupil",
        "teacher": "tutor",
        "teacher.budget": 0.0,
        "seed": 0,
    } | config
    findings = {"accounting": "eq. 4", "caveat": None, "changes": [], "audit": {}}
    metrics = dict.fromkeys(METRICS, 0.0) | metrics
    return Trace(Path(), repr(config), config, {}, {}, 1, findings, metrics)


class Fixed:
    """An environment that hands over a ready world."""

    def __init__(self, world):
        self.world = world

    def build(self, episodes, rng):
        return self.world


class Recorded:
    """Keeps the blocks and plays of a compiled learner."""

    def __init__(self, overrides):
        self.learner, self.turns = grid().single(overrides.split()).component("learner"), []

    def start(self, task, rng):
        self.task = task
        self.learner.start(task, rng)

    def play_block(self, block):
        self.turns.append((block, play := self.learner.play_block(block)))
        return play

    def episodes(self):
        """Of an MDP: each episode's policy, its steps (s, a, r, s′), and its model."""
        for block, play in self.turns:
            for k, (states, actions) in enumerate(zip(play.states, play.actions, strict=True)):
                rewards = 1.0 * (block.luck[k, :-1, 1] < block.rewards[k, states[:-1], actions])
                steps = list(zip(states, actions, rewards, states[1:], strict=False))
                yield play.policies[k], steps, (block.transitions[k], block.rewards[k])
