"""A bandit from a log: its contexts in order, and rewards from a model of a bootstrap resample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.api import Bandit, Floats, Ints, RewardModel, Rounds
from trs_cli.core import estimators, ranges, sharing
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.worlds.log import check
from trs_cli.worlds.log.files import ItemsFile, LogFile
from trs_cli.worlds.log.model import RIDGE, Bootstrap, Regression, products

CHUNK = 4_096  # rounds are predicted in fixed chunks, so that no rounding depends on the blocks


@dataclass(frozen=True, kw_only=True)
class Log(LogFile):
    segments: ranges.Segments
    items: ranges.DataFile | None
    item_key: ranges.Name | None
    item_columns: ranges.Names | None
    item_categorical: ranges.Names
    model: dict[str, Any] | str | None

    @staticmethod
    def named_modules(settings: Mapping[str, Any]) -> Iterator[str]:
        return estimators.modules(_estimator(settings["model"]) or RIDGE)

    def build(self, episodes: int, rng: Generator) -> Bandit:
        log, (played, notes) = self.rows(), self.played(episodes)
        regression, key = self._regression(notes)
        target, seed = self.target_of(log, len(log.numbers)), int(rng.integers(2**63))
        name = self._name()
        notes += sharing.once([key, name], lambda: check.checked(regression, target, name))
        fitted, noise = sharing.once(
            [key, seed], lambda: Bootstrap.of(regression, np.random.default_rng(seed))
        )
        probes = rng.permutation(played)[: self.probes]
        order = rng.permutation(played) if self.shuffle else played
        segment = regression.segments.segment(order)

        @lru_cache(2)
        def chunk(number: int) -> Floats:
            return regression.in_their_segments(fitted, order[number * CHUNK :][:CHUNK])

        def draw(rounds: Ints) -> Rounds:
            places = rounds % len(order)
            means, uniforms = np.empty(shape := (len(rounds), len(log.actions))), rng.random(shape)
            for number in dict.fromkeys((places // CHUNK).tolist()):
                own = places // CHUNK == number
                means[own] = chunk(number)[places[own] % CHUNK]
            rewards = (uniforms < means).astype(float)
            for number in np.unique(segment[places]) if noise else ():
                own = segment[places] == number
                rewards[own] = noise[number].rewards(means[own], uniforms[own])
            rows = order[places]
            return Rounds(log.contexts(rows), means, target.allowed(rows), rewards)

        ranges.check_size(self.segments * len(probes) * len(log.actions), "The probes' means")
        on_probes = np.array([regression.means(own, probes) for own in fitted])
        items = regression.items
        return Bandit(
            len(log.actions),
            log.contexts(probes),
            target.allowed(probes),
            draw,
            self.features if items is None else lambda x: products(x[:, None], items),
            changes=[] if self.shuffle else _changes(segment, episodes),
            reward_model=RewardModel(
                on_probes=lambda rounds: on_probes[segment[rounds % len(order)]],
                canonical=target.allowed(probes)[None].astype(float),
                gradual=self.shuffle and self.segments > 1,
            ),
            notes=notes,
            resampled=True,
        )

    def _regression(self, notes: list[str]) -> tuple[Regression, list[object]]:
        """It, and all that decides its fits. The note on the items is added to `notes`."""
        log, items, key = self.rows(), None, [self.rows().key, self.segments, self.model]
        if self.segments > len(log.numbers):
            raise Refusal(f"environment.segments={self.segments}: {self.path} has fewer rows")
        if self.items is not None:
            shared = ("scaling", "missing", "missing_values", "encoding", "separator", "decimal")
            file = ItemsFile(
                path=self.items,
                action=self.item_key or self.action,
                columns=self.item_columns,
                categorical=self.item_categorical,
                time=None,
                time_format=None,
                target_column=None,
                **{name: getattr(self, name) for name in shared},
            )
            items = file.features_of(log.actions)
            notes.append(file.rows().note)
            key.append(file.rows().key)
        elif self.item_key or self.item_columns or self.item_categorical:
            raise Refusal("environment.item_key, item_columns and item_categorical need items")
        segments = Segments(len(log.numbers), self.segments)
        regression = Regression(log, items, segments, _estimator(self.model))
        if items is not None and regression.width > ranges.MAX_FEATURES:
            raise Refusal(
                f"the context's {log.width:,} features and the items' {items.shape[1]:,} give "
                f"{regression.width:,} products, over the limit of {ranges.MAX_FEATURES}; choose "
                "fewer with environment.columns and environment.item_columns"
            )
        return regression, key

    def _name(self) -> str:
        """The file and the target, for notes and refusals."""
        target = f"target_seed={self.target_seed}"
        if self.target is not None or self.target_column:
            names = self.target if isinstance(self.target, list) else [str(self.target)]
            listed = f"target={','.join(names)}"
            target = f"target_column={self.target_column}" if self.target_column else listed
        return f"{self.path} with {target}"


def _estimator(model: dict[str, Any] | str | None) -> dict[str, Any] | None:
    return {"_target_": model} if isinstance(model, str) else model


def _changes(segment: Ints, episodes: int) -> list[int]:
    """The rounds that begin a segment, in every pass through the rows."""
    firsts = np.flatnonzero(segment != np.roll(segment, 1))
    return (np.arange(0, episodes, len(segment))[:, None] + firsts).ravel().tolist()
