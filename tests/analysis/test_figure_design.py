"""Widths, styles, labels and fonts, and files that cannot be written."""

import errno
import itertools
import os
import warnings
from pathlib import Path

import matplotlib as mpl
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.text import Text

from tests.analysis.invented import drawn, legend, stored, words
from trs_cli.analysis.view import View

pytestmark = pytest.mark.usefixtures("trs")

NAME = r"_=<b>&$\nosuch$"
RARE = "\U000f4e00"  # for private use, so that no real font has it


def shown_texts(figure):
    """Without the labels of ticks that lie beyond their axis."""
    figure.draw_without_rendering()
    texts = [*figure.texts, *(text for box in figure.legends for text in box.texts)]
    for panel in figure.axes:
        texts += [panel.title, panel.xaxis.label, panel.yaxis.label, *panel.texts]
        for axis in (panel.xaxis, panel.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = axis.get_major_ticks()
            texts += [tick.label1 for tick in ticks if low <= tick.get_loc() <= high]
    return [text for text in texts if text.get_visible() and text.get_text()]


@pytest.mark.parametrize("kind", ["figure2", "comparison", "learning_curves"])
def test_twelve_series_fit_a_column_and_differ_without_colour(kind):
    traces = [
        stored(
            {"learner": f"sliding_window_learner_{n}", "teacher.budget": budget},
            {"mismatch": 1.3 / 2**n, "regret": 0.031 + n / 1000, "policy_change": 0.002 * n},
        )
        for n, budget in itertools.product(range(12), [0, 0.2][kind != "figure2" :])
    ]
    (figure,) = drawn(traces, kind).values()
    texts = shown_texts(figure)
    boxes = [text.get_window_extent() for text in texts]
    assert figure.get_figwidth() == 3.4 and min(text.get_fontsize() for text in texts) > 6.5
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.padded(-0.5).overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert len({line.get_marker() for line in figure.axes[0].lines} - {"None"}) == 12


def test_width_labels_and_style_are_the_users_and_leave_matplotlib_as_it_was():
    traces = [stored({"teacher": name}, {}) for name in ("tutor", NAME)]
    Path("mine.mplstyle").write_text("font.size: 10\ntext.usetex: True\nsavefig.bbox: tight")
    before, view = dict.copy(mpl.rcParams), View(labels={"tutor": "Ours", "mismatch": "Error"})
    figure = drawn(traces, "frontier", view, width="8.89cm", style="mine.mplstyle")["frontier"]
    assert figure.get_figwidth() == pytest.approx(3.5) and legend(figure) == [NAME, "Ours"]
    label = figure.axes[1].xaxis.label
    assert (label.get_text(), label.get_fontsize()) == ("Error", 10)
    assert not any(text.get_parse_math() or text.get_usetex() for text in figure.findobj(Text))
    assert dict.copy(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--width 1cm", "--width 1cm: give column, page, or from 2.5 to 20 inches"),
        ("--width nan", "--width nan: give"),
        ("--window 0", "--window 0: give a number of episodes"),
        ("--style greyscale", "no such file or style; did you mean grayscale?"),
        ("--style bad.mplstyle", "--style bad.mplstyle: Key font.size"),
        ("--only frontiers", "did you mean frontier?"),
        ("--only matrix", "these trials give no such figure"),
        ("--baseline teacher=nobody", "no trial has teacher=nobody"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(trs, option, message):
    stored({}, {})
    Path("bad.mplstyle").write_text("font.size: huge")
    assert message in trs(f"plot invented {option}", status=1).err
    assert not Path("invented/figures").exists()


@pytest.mark.parametrize(
    ("command", "file"), [("plot", "figures/cumulative_cost.png"), ("report", "report.html")]
)
def test_a_full_disk_leaves_the_earlier_file_and_names_it(trs, monkeypatch, command, file):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    stored({}, {})
    (path := Path("invented", file)).parent.mkdir(exist_ok=True)
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    assert str(path) in trs(f"{command} invented --only cumulative_cost", status=1).err
    assert path.read_text() == "earlier" and not list(path.parent.glob(".*"))


@pytest.fixture
def install_rare_font(monkeypatch):
    """The system's fonts are those in the working folder."""
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(Path.cwd().glob("*.?tf")))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])

    def install(truetype):
        font, glyphs = FontBuilder(1000, isTTF=truetype), [".notdef", "rare"]
        family = "Rare" if truetype else "Rarer"
        font.setupGlyphOrder(glyphs)
        font.setupCharacterMap({ord(RARE): "rare"})
        if truetype:
            font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
        else:
            outlines = {name: T2CharStringPen(1000, None).getCharString() for name in glyphs}
            font.setupCFF(family, {"FamilyName": family}, outlines, {})
        font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
        font.setupHorizontalHeader(ascent=800, descent=-200)
        font.setupNameTable({"familyName": family, "styleName": "Regular"})
        font.setupOS2()
        font.setupPost()
        font.save("rare.ttf" if truetype else "rare.otf")

    return install


def test_a_cff_font_is_not_embedded_as_truetype(trs, install_rare_font):
    install_rare_font(truetype=False)
    for teacher, kind in [("plain", b"/CIDFontType2"), (RARE, b"/Type3")]:
        stored({"teacher": teacher}, {}, folder=kind[1:].decode())
        trs(f"plot {kind[1:].decode()} --only cumulative_cost")
        pdf = Path(kind[1:].decode(), "figures/cumulative_cost.pdf").read_bytes()
        assert [name for name in (b"/CIDFontType2", b"/Type3") if name in pdf] == [kind]


def test_a_rare_script_gets_one_notice_or_an_installed_font(capsys, install_rare_font):
    traces = [stored({"teacher": RARE, "episodes": k}, {}) for k in (10, 20)]
    Path("broken.ttf").write_text("no font")
    with warnings.catch_warnings(action="error"):
        first, second = drawn(traces, "cumulative_cost").values()
        first.draw_without_rendering()
    assert RARE in words(second) and capsys.readouterr().err.count("No installed font has") == 1

    install_rare_font(truetype=True)
    (figure,) = drawn(traces[:1], "cumulative_cost").values()
    assert "Rare" in figure.texts[-1].get_fontfamily() and capsys.readouterr().err == ""
