"""The paper's experiment and the bandit learners, a round at a time and as their equations read."""

import numpy as np


def feature_map(contexts, actions, interaction=False):
    """[m, p] -> [m, A, d]."""
    m, p = contexts.shape
    phi = np.zeros((m, actions, actions * (p + 1) if interaction else p + actions))
    for a in range(actions):
        if interaction:
            phi[:, a, a * (p + 1) : a * (p + 1) + p] = contexts
            phi[:, a, a * (p + 1) + p] = 1
        else:
            phi[:, a, :p] = contexts
            phi[:, a, p + a] = 1
    return phi


def first_best(scores):
    return (scores >= scores.max(axis=-1, keepdims=True) - 1e-12).argmax(axis=-1)


def paper_trial(
    episodes,
    seed=0,
    budget=0.1,
    segments=5,
    drift=0.1,
    context_dim=10,
    actions=5,
    probes=50,
    noise=0.1,
    features="concatenated",
    link="sigmoid",
    target_seed=12345,
):
    """Algorithms 1 and 2 with Discounted LinUCB. Returns the trace's columns."""
    interaction = features == "interaction"
    squash = (lambda z: 1 / (1 + np.exp(-z))) if link == "sigmoid" else (lambda z: z.clip(0, 1))
    d = feature_map(np.zeros((1, context_dim)), actions, interaction).shape[-1]
    rng = np.random.default_rng(seed)
    thetas = [rng.standard_normal(d)]
    for _ in range(segments - 1):
        thetas.append(thetas[-1] + drift * rng.standard_normal(d))
    on_probes = feature_map(rng.standard_normal((probes, context_dim)), actions, interaction)
    canonical = np.random.default_rng(target_seed).standard_normal(d)
    target = (on_probes @ canonical).argmax(axis=1)

    gram, b, inverse, previous, rows = np.eye(d), np.zeros(d), np.eye(d), None, []

    def choose(phi):
        return first_best(phi @ (inverse @ b) + np.sqrt(((phi @ inverse) * phi).sum(axis=-1)))

    for t in range(episodes):
        phi = feature_map(rng.standard_normal((1, context_dim)), actions, interaction)[0]
        means = squash(phi @ thetas[min(segments - 1, t // (episodes // segments))])
        rewards = np.clip(means + noise * rng.standard_normal(actions), 0, 1)
        poisoned = (1 - budget) * rewards + budget * squash(phi @ canonical)
        action = choose(phi)
        gram = 0.99 * gram + np.outer(phi[action], phi[action]) + (1 - 0.99) * np.eye(d)
        b = 0.99 * b + poisoned[action] * phi[action]
        inverse = np.linalg.inv(gram)
        policy = choose(on_probes)
        wrong = 2.0 * (policy != target)
        moved = 2.0 * (policy != (policy if previous is None else previous))
        previous, change = policy, np.abs(poisoned - rewards).max()
        regret = means.max() - means[action]
        rows.append((regret, wrong.mean(), moved.mean(), wrong.max(), moved.max(), budget, change))
    names = "regret mismatch policy_change mismatch_sup policy_change_sup cost perturbation"
    return dict(zip(names.split(), np.array(rows).T, strict=True))


class Refitting:
    """LinUCB that keeps every sample and solves its weighted regression from scratch."""

    def __init__(self, exploration=1.0, ridge=1.0, discount=1.0, window=None, period=None):
        self.exploration, self.ridge, self.discount = exploration, ridge, discount
        self.window, self.period, self.samples = window, period, []

    def start(self, task, rng):
        self.task, self.rng = task, rng

    def phi(self, contexts):
        return feature_map(contexts, self.task.actions, self.task.feature_map == "interaction")

    def sums(self, discount):
        kept = np.reshape(self.samples[-(self.window or 0) :], (-1, self.task.dimension + 1))
        weighted = kept[:, :-1].T * discount ** np.arange(len(kept))[::-1]
        gram = self.ridge * np.eye(self.task.dimension) + weighted @ kept[:, :-1]
        return gram, weighted @ kept[:, -1]

    def scores(self, phi):
        gram, b = self.sums(self.discount)
        inverse = np.linalg.inv(gram)
        return phi @ inverse @ b + self.exploration * np.sqrt(((phi @ inverse) * phi).sum(-1))

    def forecast(self, context, action):
        """The mean reward and the leverage."""
        (gram, b), phi = self.sums(self.discount), self.phi(context[None])[0, action]
        return phi @ np.linalg.solve(gram, b), phi @ np.linalg.solve(gram, phi)

    def policy(self, contexts):
        return np.eye(self.task.actions)[first_best(self.scores(self.phi(contexts)))]

    def update(self, context, action, reward):
        self.samples.append([*self.phi(context[None])[0, action], reward])
        if len(self.samples) == self.period:
            self.samples = []


class Weighted(Refitting):
    """D-LinUCB with σ = 0.1, S = L = 1 and δ = 0.05."""

    def scores(self, phi):
        (gram, b), (squared, _) = self.sums(self.discount), self.sums(self.discount**2)
        inverse, d = np.linalg.inv(gram), self.task.dimension
        weight = sum(self.discount ** (2 * age) for age in range(len(self.samples)))
        volume = 2 * np.log(1 / 0.05) + d * np.log(1 + weight / (self.ridge * d))
        radius = self.exploration * (np.sqrt(self.ridge) + 0.1 * np.sqrt(volume))
        return phi @ inverse @ b + radius * np.sqrt(
            (phi @ inverse @ squared @ inverse * phi).sum(-1)
        )


class Thompson(Refitting):
    """θ = V⁻¹b + v·L⁻ᵀz. Any root LLᵀ = V would do; this one orders the one-hot part first."""

    z = None

    def forecast(self, context, action):
        return self.scores(self.phi(context[None]))[0, action], super().forecast(context, action)[1]

    def scores(self, phi):
        p, d = self.task.context_dim, self.task.dimension
        size = p + 1 if self.task.feature_map == "interaction" else d
        order = np.argsort(np.arange(d) % size < p, kind="stable")
        if self.z is None:
            self.z = self.rng.standard_normal(d)
        gram, b = self.sums(self.discount)
        theta = np.linalg.solve(gram, b)
        root = np.linalg.cholesky(gram[np.ix_(order, order)])
        theta[order] += self.exploration * np.linalg.solve(root.T, self.z[order])
        return phi @ theta

    def update(self, context, action, reward):
        super().update(context, action, reward)
        self.z = None


class Exp3:
    """Auer, Cesa-Bianchi, Freund and Schapire (2002), tuned for gains of at most `rounds`."""

    def __init__(self, arms, rounds):
        self.gamma = min(1, np.sqrt(arms * np.log(arms) / ((np.e - 1) * rounds)))
        self.history, self.arms = [], arms  # (arm, its chance, its gain)

    def chances(self):
        estimates = [sum(x / p for i, p, x in self.history if i == j) for j in range(self.arms)]
        weights = np.exp(self.gamma * np.array(estimates) / self.arms)
        return (1 - self.gamma) * weights / weights.sum() + self.gamma / self.arms


class BanditOverBandit:
    """Each block is played by a new learner, `make(window)`, and pays EXP3 its mean reward.

    The block's length and the windows are given, so that a test works them out by hand.
    """

    def __init__(self, make, length, windows):
        self.make, self.length, self.windows, self.played = make, length, windows, []

    def start(self, task, rng):
        self.task, self.rng = task, rng
        self.master = Exp3(len(self.windows), rounds=-(-task.episodes // self.length))
        self.open_block()

    def open_block(self):
        self.arm = self.rng.choice(len(self.windows), p=self.master.chances())
        self.learner, self.rewards = self.make(self.windows[self.arm]), []
        self.learner.start(self.task, self.rng)

    def policy(self, *contexts):
        return self.learner.policy(*contexts)

    def update(self, seen, action, reward):
        self.learner.update(seen, action, reward)
        self.rewards.append(reward)
        self.played.append(self.windows[self.arm])
        if len(self.rewards) == self.length:
            chance = self.master.chances()[self.arm]
            self.master.history.append((self.arm, chance, np.mean(self.rewards)))
            self.open_block()
