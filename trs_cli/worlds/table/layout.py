"""The settings that say how to read a table's file, and where they put each column."""

import re
from dataclasses import dataclass
from textwrap import shorten
from typing import Annotated, Literal

from pydantic import Field

from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.worlds.table.cells import Mark

ANY = "*"  # in `columns`, every unused one; in `target_column`, any action
_NAMELESS = r"|Unnamed: \d+(\.\d+)*|\.\.\.\d+|__\w+__"  # as pandas, R and Arrow name an index


@dataclass(frozen=True, kw_only=True)
class Layout:
    path: ranges.DataFile
    columns: ranges.Names | None
    categorical: ranges.Names
    time: ranges.Name | None
    target_column: ranges.Name | None
    scaling: Literal["standard", "minmax", "none"]
    missing: Literal["refuse", "drop", "fill"]
    encoding: str
    separator: str | None
    decimal: Mark | None
    time_format: str | None
    header: bool | Annotated[ranges.Whole, Field(ge=1, le=10_000)] = True
    missing_values: ranges.Names | None = None
    reward_range: Annotated[list[ranges.Number], Field(min_length=2, max_length=2)] | None = None
    sheet: ranges.Name | None = None

    needs_columns = False

    @property
    def listed_columns(self) -> list[str]:
        return [name for name in self.columns or [] if name != ANY]

    @property
    def takes_unused_columns(self) -> bool:
        return self.columns is None or ANY in self.columns

    @property
    def action_column(self) -> str | None:
        """The column whose classes are the actions, if there is one."""
        raise NotImplementedError

    @property
    def number_columns(self) -> list[str]:
        """Those of the rewards and of any propensity."""
        return []

    @property
    def outcome_columns(self) -> list[str]:
        return [*filter(None, [self.action_column]), *self.number_columns]

    @property
    def roles(self) -> list[str]:
        return [*self.outcome_columns, *filter(None, [self.time, self.target_column])]

    @property
    def named(self) -> list[str]:
        return [*self.roles, *self.listed_columns, *self.categorical]

    def positions(self, names: list[str], advice: str = "") -> dict[str, int]:
        """Where the columns to be read stand, in order of name. Case matters only if it has to."""
        spelt = {name.casefold(): name for name in self.named if name not in names}
        names = [spelt.get(name.casefold(), name) for name in names]
        others = [n for n in names if self.takes_unused_columns and not re.fullmatch(_NAMELESS, n)]
        self.check_width(len(others))
        for name in (used := self.named + others):
            if name not in names:
                known = suggestion(name, filter(None, names)) if any(names) else "it is empty"
                raise Refusal(f"has no column {name}; {shorten(known, 300)}{advice}")
            if names.count(name) > 1:
                raise Refusal(f"has two columns named {name}{advice}")
        if self.columns is None and self.needs_columns:
            unused = shorten(", ".join(name for name in others if name not in self.roles), 300)
            raise Refusal(
                "set environment.columns to those that were known before the action, or to [] "
                f"for none, or '*' for all of these: {unused}"
            )
        return {name: names.index(name) for name in sorted(used)}

    def check_width(self, columns: int) -> None:
        unused = columns - len(self.roles)
        check_features(unused if self.takes_unused_columns else len(self.listed_columns))


def check_features(count: int) -> None:
    if count > ranges.MAX_CONTEXT_DIM:
        raise Refusal(
            f"gives at least {count:,} features, over the limit of {ranges.MAX_CONTEXT_DIM}; "
            "choose fewer with environment.columns, or shorten the lists"
        )
