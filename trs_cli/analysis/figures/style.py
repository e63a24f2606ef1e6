"""The one style of all figures: legible at a column's width, and with any colour vision."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trs_cli.core.messages import say

Item = TypeVar("Item")

# Okabe and Ito's palette. Markers and dashes repeat what colour says.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
MARKERS = "os^Dv<>PX"
DASHES = ["-", "--", ":", "-."]
GREY = "#8C8C8C"
LABELS = {
    "average_regret": "Regret per episode, DynReg/K",
    "mismatch": "Mismatch",
    "stability": "Stab",
}
COLUMN, PAGE = 3.4, 7.0  # inches
MOST_PAGES = 12
SETTINGS: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a user's name is a $
    "text.usetex": False,
}
mpl.rcParams.update(SETTINGS)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure

    def write(self, sink: IO[bytes] | Path, style: str) -> None:
        undated = {"CreationDate": None} if style == "pdf" else None
        self.figure.savefig(sink, format=style, metadata=undated)
        self.figure.set_layout_engine("none")  # the layout is known now, and slow to find

    def save(self, folder: Path) -> Path:
        """As PNG and as PDF."""
        folder.mkdir(parents=True, exist_ok=True)
        for style in ("png", "pdf"):
            self.write(folder / f"{self.name}.{style}", style)
        return folder / f"{self.name}.pdf"


def look(colour: int, shape: int | None = None) -> dict[str, Any]:
    shape = colour if shape is None else shape
    return {
        "color": COLOURS[colour % len(COLOURS)],
        "marker": MARKERS[shape % len(MARKERS)],
        "linestyle": DASHES[shape % len(DASHES)],
    }


def chunks(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    return [items[first : first + most] for first in range(0, len(items), most)]


def numbered(name: str, pages: Sequence[Item]) -> Iterator[tuple[str, Item]]:
    if len(pages) > MOST_PAGES:
        say(f"{name}: drawing the first {MOST_PAGES} of {len(pages)} pages.")
    for number, page in enumerate(pages[:MOST_PAGES], 1):
        yield (f"{name}_{number}" if len(pages) > 1 else name), page


def canvas(columns: int, height: float) -> Figure:
    return Figure((COLUMN if columns == 1 else PAGE, height), layout="constrained")


def panels(titles: Sequence[str], x: str, y: str) -> tuple[Figure, list[Axes]]:
    """Titled panels on common scales, up to three across."""
    columns = 2 if len(titles) == 4 else min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure, axes = canvas(columns, 0.3 + 2.1 * rows), list[Axes]()
    for i, title in enumerate(titles):
        first = axes[0] if axes else None
        axes.append(panel := figure.add_subplot(rows, columns, i + 1, sharex=first, sharey=first))
        panel.set_title(wrapped(title, 32 if columns == 3 else 46))
        panel.set_xlabel(x if i + columns >= len(titles) else "")
        panel.set_ylabel(y if i % columns == 0 else "")
        panel.locator_params(nbins=5)
    return figure, axes


def legend(figure: Figure, entries: Mapping[str, Any]) -> None:
    """Below the panels, in as many columns as fit. The figure grows to hold it."""
    fitting = int(figure.get_figwidth() * 16)  # characters across
    labels = [wrapped(label, fitting - 8) for label in entries]
    if not any(labels):
        return
    columns = max(1, min(len(labels), fitting // (max(map(len, labels)) + 7)))
    lines = math.ceil(len(labels) / columns)
    figure.legend(
        list(entries.values()),
        labels,
        loc="outside lower center",
        ncols=math.ceil(len(labels) / lines),
        columnspacing=1.2,
        handlelength=2.4,
    )
    lines += sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.16 * lines)


def headline(figure: Figure, title: str) -> None:
    if title:
        figure.suptitle(wrapped(title, int(figure.get_figwidth() * 14)))


def wrapped(label: str, width: int) -> str:
    return textwrap.fill(label, width)
