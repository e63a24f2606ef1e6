"""The look of all figures: legible at a column's width, in grey, and with any colour vision."""

from typing import Any

import matplotlib as mpl

# Dark and light by turns, starting with Okabe and Ito's palette.
COLOURS = [
    *("#0072B2", "#E69F00", "#000000", "#CC79A7", "#007F5C", "#56B4E9"),
    *("#C44E00", "#999999", "#332288", "#A9A92E", "#882255", "#44AA99"),
]
MARKERS = "os^DPvX<*>dp"
DASHES = ["-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1.2))]
MOST_LINES = len(MARKERS)
GREY = "#8C8C8C"
DEFAULTS: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
    "legend.fontsize": "small",
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "image.cmap": "YlGnBu",  # it darkens steadily
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
FIXED: dict[str, Any] = {  # whatever the user's style says
    "text.parse_math": False,  # a $ in a user's name is a $
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "savefig.bbox": "standard",  # the width stays as it was asked for
}

Look = dict[str, Any]  # keywords for matplotlib's `plot`


def look(number: int, colour: int | None = None, line: int | None = None) -> Look:
    """The n-th marker, for printing in grey, and by default the n-th colour and dashes."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
    chosen = colours[(number if colour is None else colour) % len(colours)]
    return {
        "color": chosen,
        "marker": MARKERS[(number + 5 * (number // len(MARKERS))) % len(MARKERS)],  # new pairs
        "markerfacecolor": background() if number % 2 else chosen,
        "linestyle": DASHES[(number if line is None else line) % len(DASHES)],
    }


def but(look: Look, **changes: Any) -> Look:
    return look | changes


def foreground() -> Any:
    return mpl.rcParams["axes.labelcolor"]


def background() -> Any:
    return mpl.rcParams["axes.facecolor"]
