# qlearning.py
import numpy as np


class QLearning:
    def __init__(self, rate: float = 0.1) -> None:
        self.rate = rate

    def start(self, task, rng):
        self.q = np.zeros((task.horizon + 1, task.states, task.actions))
        self.q[:-1] = np.arange(task.horizon, 0, -1)[:, None, None]

    def policy(self):  # [H, S, A]
        return np.eye(self.q.shape[-1])[self.q[:-1].argmax(axis=-1)]

    def update(self, states, actions, rewards):  # H + 1 states, H actions, H rewards
        for h, (state, action) in enumerate(zip(states, actions)):
            target = rewards[h] + self.q[h + 1, states[h + 1]].max()
            self.q[h, state, action] += self.rate * (target - self.q[h, state, action])
