"""Which cells count as missing, and what becomes of their rows."""

from typing import Literal

import pandas as pd

from trs_cli.core.messages import Refusal, counted
from trs_cli.worlds.table import cells
from trs_cli.worlds.table.layout import Layout

Treatment = Literal["refuse", "drop", "fill"]
MARKS = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]


def usable_rows(
    table: pd.DataFrame,
    layout: Layout,
    features: list[str],
    treatment: Treatment,
    own_marks: list[str] | None,
) -> pd.DataFrame:
    """Only features can be filled in; a row without a label, reward or time is dropped."""
    marks = ["", *(MARKS if own_marks is None else own_marks)]
    empty = table.isna() | table.isin(marks)
    if codes := [float(c) for c in map(cells.meaning, marks) if not isinstance(c, str)]:
        empty |= table.apply(pd.to_numeric, errors="coerce").isin(codes)  # -999.0 is -999
    blank = empty.all(axis=1) & layout.others
    needed = layout.roles if treatment == "fill" else [*dict.fromkeys(layout.roles + features)]
    incomplete = empty[needed].any(axis=1)
    if treatment == "refuse" and (faulty := incomplete & ~blank).any():
        name = empty.loc[faulty.idxmax(), needed].idxmax()
        raise Refusal(
            f"{cells.place(table[name], faulty)}, which counts as missing "
            f"({counted(faulty.sum(), 'incomplete row')} in all); set environment.missing to "
            "drop or fill, or list the marks of a missing value in environment.missing_values"
        )
    if incomplete.all():
        raise Refusal("has no complete row")
    return table.mask(empty)[~incomplete]
