"""What a wrapper adds to its base's time: python -m tests.benchmarks.wrappers"""

import time
from functools import partial

from tests.benchmarks.measure import show, typical
from tests.helpers import build

BANDIT = ["linucb", "adaptive_linucb", "lazy", "steady_linucb"]
MDP = ["f_lsvi", "adaptive_lsvi", "lazy", "steady_lsvi"]
WORLDS = {
    "environment.features=concatenated": BANDIT,
    "environment.features=interaction": BANDIT,
    "environment=random_mdp episodes=20000": MDP,
    "environment=combination_lock episodes=20000": MDP,
}


def episode_time(words):
    trial = build(f"{words} teacher=none")
    began = time.process_time()
    for _ in trial.blocks():
        pass
    return (time.process_time() - began) / trial.episodes * 1e6


if __name__ == "__main__":
    for world, learners in WORLDS.items():
        print(f"{world}: CPU µs an episode")
        found = typical(7, **{n: partial(episode_time, f"{world} learner={n}") for n in learners})
        for name, taken in found.items():
            show(name, f"{taken:.2f}, {taken / found[learners[0]]:.2f} times")
