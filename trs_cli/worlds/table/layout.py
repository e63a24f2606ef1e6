"""What the user said of a table's file, and where that puts each column."""

from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trs_cli.core.messages import Refusal, suggestion


class Layout(NamedTuple):
    roles: list[str]  # the columns of the label or rewards, the time and the target
    named: list[str]  # those, and the columns named as features
    others: bool  # whether the other columns are features too
    encoding: str
    separator: str | None
    header: bool | int
    missing: str  # unless it is "refuse", a short row is incomplete, rather than wrong
    label: str | None

    def positions(self, names: list[str], advice: str = "") -> dict[str, int]:
        """Where each column to be read stands. Letter case matters only where it has to."""
        spelt = {name.casefold(): name for name in self.named if name not in names}
        names = [spelt.get(name.casefold(), name) for name in names]
        for name in (used := [*self.named, *filter(None, names)] if self.others else self.named):
            if name not in names:
                known = suggestion(name, filter(None, names)) if any(names) else "it is empty"
                raise Refusal(f"has no column {name}; {known}{advice}")
            if names.count(name) > 1:
                raise Refusal(f"has two columns named {name}{advice}")
        return {name: names.index(name) for name in used}

    def fewest_cells(self, positions: dict[str, int], width: int) -> int:
        """That a row may have. Where the label is the last to be read, it shows any slip."""
        if self.missing == "fill":
            return 1
        last = max(positions, key=positions.__getitem__)
        return positions[last] + 1 if last == self.label else width


def as_text(cells: pa.ChunkedArray) -> Any:
    return pd.array(pc.utf8_trim_whitespace(cells), "string[pyarrow]")
