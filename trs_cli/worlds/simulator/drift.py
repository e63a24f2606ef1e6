"""A simulator's options and physics in each episode."""

import math
from numbers import Real
from typing import Any

import numpy as np

from trs_cli.api import Floats, Ints
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.worlds.simulator.task import Setting, Task

Entries = dict[str, Any]

STAGES = 8  # gradual drift is looked at in at least so many stages


class Drift:
    """A position is 0 in the first segment and M − 1 in the last. It is whole unless gradual."""

    def __init__(
        self, task: Task, options: list[Entries], physics: list[Entries], segments: Segments
    ) -> None:
        count, self.segments = segments.segments, segments
        if not {len(options), len(physics)} <= {1, count}:
            raise Refusal(
                f"environment.options has {len(options)} segments and environment.physics "
                f"{len(physics)}; give both as many, or one of them a single mapping"
            )
        self.options, self.physics = (each * (count // len(each)) for each in (options, physics))
        usual = {name: task.attribute(name) for entries in physics for name in entries}
        for name, value in (entry for entries in physics for entry in entries.items()):
            if _is_number(usual[name]) and not (_is_number(value) and np.isfinite(value)):
                raise Refusal(f"environment.physics.{name}={value}: should be a finite number")
        if segments.gradual:
            self.physics = [usual | entries for entries in self.physics]

    @property
    def samples(self) -> Floats:
        """The positions at which to try the target."""
        last = self.segments.segments - 1
        if last == 0 or not self.segments.gradual:
            return np.arange(last + 1.0)
        return np.linspace(0, last, last * math.ceil(STAGES / last) + 1)

    def positions(self, episodes: Ints) -> Floats:
        return self.segments.at(np.arange(float(self.segments.segments)), episodes)

    def at(self, position: float) -> Setting:
        whole, part = int(position), position % 1
        if part == 0:
            return Setting(self.options[whole], self.physics[whole])
        options, physics = (
            _between(each[whole], each[whole + 1], part) for each in (self.options, self.physics)
        )
        return Setting(options, physics)


def _between(first: Entries, second: Entries, part: float) -> Entries:
    found = {}
    for name in first | second:
        start, end = first.get(name), second.get(name)
        if start == end:
            found[name] = start
        elif _is_number(start) and _is_number(end):
            found[name] = first[name] + part * (second[name] - first[name])
        else:
            raise Refusal(f"environment.gradual=true: {name} cannot glide from {start} to {end}")
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
