"""The TRS paper's generator (Algorithm 1), with the target of its eqs. 29 and 30."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.api import Bandit, BanditTask, FeatureMap, Floats, Ints, RewardModel, Rounds
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.numerics.normals import stream

NUMBERS_A_CALL = 2**15  # copying so many takes about as long as one more call of `_scores`
HIDDEN = (
    "The best action and the target are those for the whole context, part of which is hidden. "
    "Where they depend on that part, no learner's regret or mismatch can reach 0."
)


@dataclass(frozen=True)
class LinearBandit:
    context_dim: ranges.ContextDim
    actions: ranges.Actions
    features: FeatureMap
    link: Literal["sigmoid", "clipped"]
    covariance: ranges.Scale | list[ranges.Scale] | list[list[ranges.Number]]
    weight_scale: ranges.Scale
    noise: ranges.Scale
    segments: ranges.Segments
    drift: ranges.Scale
    gradual: bool
    probes: ranges.Probes
    target_seed: ranges.Seed
    target_segments: ranges.Segments
    target_drift: ranges.Scale
    context_drift: ranges.Scale = 0.0
    hidden: Annotated[ranges.Whole, Field(ge=0)] = 0

    def build(self, episodes: int, rng: Generator) -> Bandit:
        task = BanditTask(episodes, self.actions, np.zeros((0, self.context_dim)), self.features)
        segments = Segments(episodes, self.segments, self.gradual)
        target_segments = Segments(episodes, self.target_segments)
        ranges.check_size(
            max(self.segments, self.target_segments * self.probes) * task.dimension,
            "environment.segments, target_segments, probes, actions and context_dim",
        )
        root, seen = self._covariance_root(), self.context_dim - self.hidden
        if seen < 1:
            raise Refusal(
                f"environment.hidden={self.hidden}: should be less than environment.context_dim="
                f"{self.context_dim}; for no context use environment=multi_armed"
            )
        centres = _random_walk(
            rng.spawn(1)[0], self.segments, self.context_dim, 0, self.context_drift
        )

        def contexts_of(normals: Floats, rounds: Ints) -> Floats:
            contexts = _correlate(normals, root)
            return contexts + segments.at(centres, rounds).T if self.context_drift else contexts

        # Table 1 depends on the order of the draws: θ¹, the drifts, the probes, then the rounds.
        path = _random_walk(rng, self.segments, task.dimension, self.weight_scale, self.drift)
        spread = np.arange(self.probes) * episodes // self.probes  # to follow drifting contexts
        probes = contexts_of(rng.standard_normal((self.probes, self.context_dim)).T, spread)
        targets = self._target_path(task.dimension)

        normals_of = stream(rng, episodes, self.context_dim + self.actions)

        def scored(rounds: Ints, contexts: Floats) -> tuple[Floats, Floats]:
            """The means and the target's scores, each [A, n], at contexts [p, n]."""
            means = self._link(self._scores_along(segments, path, rounds, contexts))
            return means, self._scores_along(target_segments, targets, rounds, contexts)

        def draw(rounds: Ints) -> Rounds:
            # Rounds run along the last axis here, so that NumPy's inner loops are long.
            normals = normals_of(rounds)
            contexts = contexts_of(normals[: self.context_dim], rounds)
            means, preference = scored(rounds, contexts)
            canonical = self._link(preference)
            rewards = np.clip(means + self.noise * normals[self.context_dim :], 0.0, 1.0)
            return Rounds(contexts[:seen].T, means.T, preference.argmax(0), rewards.T, canonical.T)

        def on_probes(thetas: Floats) -> Floats:
            """Scores [n, P, A] for θ [n, d]."""
            return self._scores(thetas.T[:, :, None], probes[:, None, :]).transpose(1, 2, 0)

        def at(rounds: Ints, contexts: Floats) -> Rounds:
            means, preference = scored(rounds, contexts.T)
            return Rounds(contexts, means.T, preference.argmax(0), None, self._link(preference).T)

        return Bandit(
            actions=self.actions,
            probes=probes[:seen].T,
            target=on_probes(targets).argmax(axis=-1),
            draw=draw,
            features=self.features,
            changes=segments.changes,
            notes=[HIDDEN] if self.hidden else [],
            reward_model=RewardModel(
                on_probes=lambda rounds: self._link(on_probes(segments.at(path, rounds))),
                canonical=self._link(on_probes(targets)),
                gradual=self.gradual,
                constants=self._constants(path[:episodes], probes),
                at=None if self.hidden else at,
            ),
        )

    def _target_path(self, dimension: int) -> Floats:
        """θᶜ in each of the target's segments.

        With concatenated features the target is the action with the highest bias, which a step of
        the walk seldom changes. Where it does not, the two highest biases swap.
        """
        rng = np.random.default_rng(self.target_seed)
        path = _random_walk(rng, self.target_segments, dimension, 1.0, self.target_drift)
        if self.features == "concatenated" and self.target_drift:
            for before, biases in pairwise(path[:, self.context_dim :]):
                second, first = np.argsort(biases)[-2:]
                if first == before.argmax():
                    biases[[first, second]] = biases[[second, first]]
        return path

    def _scores_along(
        self, segments: Segments, path: Floats, rounds: Ints, contexts: Floats
    ) -> Floats:
        """[A, n]. Long segments are scored one by one, which saves a copy of θ for each round."""
        starts = np.flatnonzero(np.diff(segments.segment(rounds))) + 1
        if len(starts) == 0 or len(rounds) * path.shape[1] < NUMBERS_A_CALL * len(starts):
            return self._scores(segments.at(path, rounds).T, contexts)
        parts = zip(np.split(rounds, starts), np.split(contexts, starts, axis=1), strict=True)
        return np.hstack([self._scores(segments.at(path, part).T, x) for part, x in parts])

    def _scores(self, theta: Floats, contexts: Floats) -> Floats:
        """⟨θ, φ(x, a)⟩: θ [d, ...] and contexts [p, ...] -> [A, ...].

        A matrix product would round differently for blocks of different sizes.
        """
        groups = 1 if self.features == "concatenated" else self.actions
        theta = theta.reshape(groups, -1, *theta.shape[1:])
        slope = theta[:, 0] * contexts[0]
        for i in range(1, self.context_dim):
            slope += theta[:, i] * contexts[i]
        scores = slope[:, None] + theta[:, self.context_dim :]
        return scores.reshape(self.actions, *scores.shape[2:])

    def _link(self, scores: Floats) -> Floats:
        if self.link == "clipped":
            return np.clip(scores, 0.0, 1.0)
        with np.errstate(over="ignore"):  # 1 / ∞ is the right answer
            return 1.0 / (1.0 + np.exp(-scores))

    def _covariance_root(self) -> Floats | None:
        """The Cholesky factor of Σ_x, or None for the identity."""
        if self.covariance == 1:
            return None
        p, rows = self.context_dim, self.covariance
        listed: list[Any] = rows if isinstance(rows, list) else [rows] * p
        if len(listed) == p and all(np.shape(row) in {(), (p,)} for row in listed):
            matrix = np.diag(listed) if np.ndim(listed) == 1 else np.array(listed)
            if np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix)[0] > 1e-12:
                return np.linalg.cholesky(matrix).astype(float)
        raise Refusal(
            f"environment.covariance={self.covariance}: should be a positive variance, "
            f"{p} of them, or a symmetric positive definite {p} × {p} matrix"
        )

    def _constants(self, path: Floats, probes: Floats) -> dict[str, float]:
        """The constants of Lemmas 5 and 8. Contexts are unbounded, so L_φ is from the probes."""
        dimension = path.shape[1]
        link_slope = 0.25 if self.link == "sigmoid" else 1.0
        longest_feature = math.sqrt(1 + (probes**2).sum(axis=0).max())
        # c_d = E‖Z‖, the mean of a chi distribution
        log_ratio = math.lgamma((dimension + 1) / 2) - math.lgamma(dimension / 2)
        return {
            "path_length": float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum()),
            "lipschitz": link_slope * longest_feature,
            "path_bound": math.sqrt(2) * math.exp(log_ratio) * self.segments * self.drift,
        }


def _random_walk(rng: Generator, length: int, dimension: int, start: float, step: float) -> Floats:
    scales = np.array([start] + [step] * (length - 1))
    return np.cumsum(scales[:, None] * rng.standard_normal((length, dimension)), axis=0)


def _correlate(normals: Floats, root: Floats | None) -> Floats:
    """root @ normals [p, n], with rounding errors that do not depend on n."""
    if root is None:
        return normals
    return sum((root[:, [i]] * row for i, row in enumerate(normals)), np.zeros(normals.shape))
