"""Write an answer as text, Markdown, LaTeX, CSV or JSON, with the user's names escaped."""

import csv
import io
import json
import math
import re
from collections.abc import Callable
from typing import Any

from trs_cli.analysis.keys import text
from trs_cli.analysis.table import Answer, Table, columns

FORMATS = ("text", "markdown", "latex", "csv", "json")
FOR_PROGRAMS = ("csv", "json")


def render(answer: Answer, style: str) -> str:
    if style == "csv":
        return _csv(answer.records)
    if style == "json":
        return _json(answer.records)
    layout = {"text": _text, "markdown": _markdown, "latex": _latex}[style]
    return "\n\n".join(map(layout, answer.tables))


def _text(table: Table) -> str:
    heading, *body = _padded(table, str, "*{}")
    lines = ["  ".join(row).rstrip() for row in [heading, ["-" * len(h) for h in heading], *body]]
    return "\n".join([table.title, "", *lines, *([""] if table.notes else []), *table.notes])


def _markdown(table: Table) -> str:
    def escape(cell: str) -> str:  # an underscore within a word is no markup
        return re.sub(r"[\\`*<>\[\]|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", cell)

    heading, *body = _padded(table, escape, "**{}**")
    rule = [
        "-" * len(h) + (":" if right else "")
        for h, right in zip(heading, table.numeric, strict=True)
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *body])
    return "\n\n".join([f"**{escape(table.title)}**", grid, *map(escape, table.notes)])


def _latex(table: Table) -> str:
    """A table that needs no package, but uses booktabs and graphicx if they are loaded."""
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encode = UnicodeToLatexEncoder(
        replacement_latex_protection="braces-after-macro",
        unknown_char_policy="unihex",
        unknown_char_warning=False,
    ).unicode_to_latex

    def escape(words: str) -> str:  # in LaTeX's default fonts | is a dash, and -- joins into one
        return re.sub("-(?=-)", "-{}", encode(words).replace("|", r"\textbar{}"))

    # \relax keeps a leading [ or * from being read as part of the \\ before it.
    heading, *body = (
        (r"\relax " if row[0].lstrip().startswith(("[", "*")) else "") + " & ".join(row) + r" \\"
        for row in _padded(table, escape, r"\textbf{{{}}}")
    )
    notes = " ".join(table.notes).replace("`", "")
    alignment = "".join("r" if right else "l" for right in table.numeric)
    return "\n".join(
        [
            r"\begin{table}[ht]",
            *(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
            rf"\caption{{{escape(table.title.removesuffix('.'))}.}}",
            r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *[r"\toprule", heading, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}}%",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",  # centred, even if it is wider than the text
            *([r"\par\smallskip", escape(notes)] if notes else []),
            r"\end{table}",
        ]
    )


def _padded(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The heading and the body as rows of escaped cells, padded to their columns' widths."""
    rows = [
        [escape(" ".join(c.splitlines())) for c in row] for row in [table.headings, *table.body]
    ]
    for number, row in enumerate(rows[1:] if table.bold else []):
        row[:] = (bold.format(c) if table.is_bold(number, i) else c for i, c in enumerate(row))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if right else str.ljust for right in table.numeric]
    return [[pad(c, w) for c, w, pad in zip(row, widths, pads, strict=True)] for row in rows]


def _csv(records: list[dict[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, str):  # a spreadsheet would run these as formulas
            return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
        if isinstance(value, bool | list | dict):
            return text(value)
        return None if isinstance(value, float) and math.isnan(value) else value

    out = io.StringIO()
    writer = csv.DictWriter(out, columns(records), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in records)
    return out.getvalue().removesuffix("\n")


def _json(records: list[dict[str, Any]]) -> str:
    """JSON has neither NaN nor infinity, so they become null and "inf"."""
    constants = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
    finite = json.loads(json.dumps(records), parse_constant=constants.get)
    return json.dumps(finite, indent=1, ensure_ascii=False)
