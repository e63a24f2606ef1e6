# squarecb.py
import numpy as np
from vowpalwabbit import Workspace


class SquareCB:
    def start(self, task, rng):
        self.model = Workspace("--cb_explore_adf --squarecb -q xa --quiet")
        self.actions = [f"|a {action}" for action in range(task.actions)]

    def lines(self, context):
        return [
            "shared |x " + " ".join(f"{i}:{x:.6f}" for i, x in enumerate(context)),
            *self.actions,
        ]

    def policy(self, contexts):
        return np.array([self.model.predict(self.lines(context)) for context in contexts])

    def update(self, context, action, reward):
        lines = self.lines(context)
        chance = self.model.predict(lines)[action]
        lines[1 + action] = f"0:{-reward}:{chance} {lines[1 + action]}"
        self.model.learn(lines)
