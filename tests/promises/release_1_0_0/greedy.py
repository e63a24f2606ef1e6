# greedy.py
import numpy as np


class EpsilonGreedy:
    """A linear model for each action, fitted by normalised gradient steps."""

    def __init__(self, epsilon: float = 0.05, rate: float = 0.1) -> None:
        self.epsilon, self.rate = epsilon, rate

    def start(self, task, rng):
        self.weights = np.zeros((task.actions, task.context_dim))
        self.biases = np.ones(task.actions)

    def policy(self, contexts):  # [m, p] -> [m, A]
        best, actions = (contexts @ self.weights.T + self.biases).argmax(axis=1), len(self.biases)
        return (1 - self.epsilon) * np.eye(actions)[best] + self.epsilon / actions

    def update(self, context, action, reward):
        error = reward - self.weights[action] @ context - self.biases[action]
        step = self.rate * error / (1 + context @ context)
        self.weights[action] += step * context
        self.biases[action] += step
