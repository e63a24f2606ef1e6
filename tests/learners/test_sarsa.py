"""Sarsa(λ), against the textbook's loop."""

from collections import defaultdict

import gymnasium
import numpy as np
import pytest

from tests.helpers import build, measured, run
from trs_cli.learners import sarsa

CAR = "environment=simulator"


def textbook(name, episodes, low, high, initial, horizon):
    """Sutton and Barto's Sarsa(λ) with replacing traces. Yields each episode's actions."""
    env, seeds = gymnasium.make(name, max_episode_steps=horizon), np.random.default_rng(0)
    weights, actions = defaultdict(float), range(env.action_space.n)

    def features(observation, action):
        place = ((observation - low) * (8 / (high - low))).clip(0, 8)
        shifts = 2 * np.arange(len(place)) + 1
        return [(t, *(place + t * shifts % 16 / 16).astype(int), action) for t in range(16)]

    def value(observation, action):
        return sum((weights[tile] for tile in features(observation, action)), initial)

    def greedy(observation):
        return max(actions, key=lambda action: value(observation, action))

    for _ in range(episodes):
        (state, _), traces, over = env.reset(seed=int(seeds.integers(2**31))), {}, False
        taken = [greedy(state)]
        while not over:
            following, reward, terminated, truncated, _ = env.step(action := taken[-1])
            taken.append(greedy(following))
            error = reward + (0 if terminated else 0.99 * value(following, taken[-1])) - initial
            for tile in features(state, action):
                error -= weights[tile]
                traces[tile] = 1.0
            for tile, trace in traces.items():
                weights[tile] += 0.3 / 16 * error * trace
            traces = {tile: z * (0.99 * 0.8) for tile, z in traces.items()}
            traces = {tile: z for tile, z in traces.items() if z >= sarsa.FAINTEST}
            state, over = following, terminated or truncated
        yield taken[:-1]


@pytest.mark.parametrize(
    ("name", "horizon", "episodes"), [("MountainCar-v0", 80, 6), ("CartPole-v1", 25, 25)]
)
def test_it_plays_the_textbooks_actions(name, horizon, episodes):
    words = f"{CAR} environment.id={name} environment.horizon={horizon} episodes={episodes}"
    tiles = sarsa.Tiles.of(build(words).dynamics.task, 16, 8)
    initial = (0.99 ** np.arange(horizon)).sum() if name == "CartPole-v1" else 0.0
    ends = tiles.low, tiles.low + 8 / tiles.scale
    found = measured(f"{words} teacher=none")[0]["step.action"]
    expected = list(textbook(name, episodes, *ends, initial, horizon))
    assert [row[row >= 0].tolist() for row in found] == expected


def test_it_solves_mountain_car_and_can_be_taught():
    untaught, taught = (
        run(f"{CAR} {w}") for w in ["teacher=none", "teacher.drop=5 teacher.total=inf"]
    )
    assert untaught["reward"][-60:].mean() > -110 and untaught["mismatch"][-60:].mean() > 1
    assert taught["mismatch"][-60:].mean() < 0.3


def test_a_restart_forgets_everything():
    trace = run(f"{CAR} teacher=none episodes=8 learner=restart learner.period=4")
    assert trace["mismatch"][4] == trace["mismatch"][0] != trace["mismatch"][3]


def test_more_tiles_than_weights_share_them():
    trace = run(f"{CAR} environment.id=CartPole-v1 teacher=none episodes=60 learner.bins=20")
    assert trace["policy_change"].any()
    assert sarsa.Tiles.of(build(CAR).dynamics.task, 16, 1000).size == sarsa.MOST_TILES
