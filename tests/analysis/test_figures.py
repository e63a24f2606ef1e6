import re
from pathlib import Path

import numpy as np
from matplotlib.text import Text

import trs_cli
from trs_cli.analysis import figures
from trs_cli.store.collection import collect

NAME = r"_=<b>&$\nosuch$"


def test_the_figures_show_the_stored_means(trs):
    trs("run sweep=table1 episodes=100 'sweep.seed=range(3)' environment.drift=0.3")
    results = trs_cli.load()
    drawn = {picture.name: picture.figure for picture in figures.draw(collect([]).traces)}
    assert [name[:7] for name in drawn][:5] == [f"figure{n}" for n in range(1, 6)]

    means = results.trials.groupby(["environment.segments", "teacher.budget"]).mismatch.mean()
    curves = [line.get_ydata() for line in drawn["figure2_mismatch"].axes[0].lines]
    np.testing.assert_allclose(np.ravel(curves), means)

    trials = results.trials.query("`environment.segments` == 5 and `teacher.budget` == 0").trial
    regret = np.mean([results.trace(trial).regret for trial in trials], axis=0)
    panel = drawn["learning_curves"].axes[1]
    np.testing.assert_allclose(panel.lines[0].get_ydata(), regret, atol=1e-12)
    assert list(panel.lines[0].get_xdata()) == list(range(1, 101))
    assert [mark[0, 0] for mark in panel.collections[0].get_segments()] == [21, 41, 61, 81]


def test_a_name_stays_text_in_figures_and_the_report(trs):
    words = "run episodes=40 'sweep.seed=[0,1]'"
    trs(f"{words} teacher=none")
    trs(f"{words} teacher=push \"teacher.name='{NAME}'\"")
    for picture in figures.draw(collect([]).traces):
        texts = [text for text in picture.figure.findobj(Text) if NAME in text.get_text()]
        assert texts and not any(text.get_parse_math() for text in texts), picture.name

    page = Path(trs("report").out.strip()).read_text(encoding="utf-8")
    assert r"_=&lt;b&gt;&amp;$\nosuch$" in page and "<b>&" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    for part in ["Difference from", "TRS frontier", "Lemma 7", "trs run episodes=40", "numba"]:
        assert part in page


def test_a_single_trial_is_plotted_as_pdf_and_png(trs):
    trs("run environment=random_mdp episodes=30")
    assert "need trials at two budgets" in trs("plot --out pictures").err
    assert Path("pictures/learning_curves.pdf").read_bytes().startswith(b"%PDF")
    assert Path("pictures/frontier.png").read_bytes().startswith(b"\x89PNG")
