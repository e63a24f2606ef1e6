"""The report's opening sentences, and the script that makes its results again."""

import re
from pathlib import Path

import pytest

from tests.analysis.invented import follow, stored
from trs_cli.analysis.highlights import highlights, how_to_read
from trs_cli.analysis.reproduction import reproduction
from trs_cli.analysis.view import View
from trs_cli.store.collection import collect
from trs_cli.store.folder import Folder, Record

pytestmark = pytest.mark.usefixtures("trs")

NAME = r"_=<b>&$\nosuch$"


def trials(config, mismatches, regrets=(0, 0, 0), **findings):
    return [
        stored(config | {"seed": seed}, {"mismatch": mismatch, "regret": regret}, **findings)
        for seed, (mismatch, regret) in enumerate(zip(mismatches, regrets, strict=False))
    ]


def found(traces, baseline=None):
    return highlights(traces, baseline or {}, View())


def test_the_best_setting_comes_with_its_price_and_its_near_equals():
    traces = trials({"teacher": "none"}, [1.4, 1.5, 1.6])
    traces += trials({"teacher": "good"}, [0.4, 0.4, 0.4], [0.10, 0.11, 0.12])
    traces += trials({"teacher": "near"}, [0.3, 0.5, 0.7])
    (paragraph,) = found(traces, {"teacher": "none"})
    assert "Of the 3 settings, “good (eq. 4), C/K=0.1” has the lowest mean" in paragraph
    assert "falls from 1.50 to 0.400 (−1.10 [−1.35, −0.85])" in paragraph  # t = 4.303, s = 0.1
    assert "regret per episode rises from 0 to 0.110 (+0.110 [+0.085, +0.135])" in paragraph
    assert "policy change is the same" in paragraph
    assert "do not show that it beats “near (eq. 4), C/K=0.1”" in paragraph


def test_a_teacher_that_does_worse_than_none_is_not_the_winner():
    traces = trials({"teacher": "none"}, [1.0]) + trials({}, [1.2])
    assert "“no teacher” has the lowest" in found(traces)[0]
    assert "no intervals" in how_to_read(traces, View())


def test_unequal_accountings_and_the_reference_are_never_ranked_with_the_rest():
    traces = trials({"teacher": "fair"}, [1.0]) + trials({"teacher": "poor"}, [1.2])
    traces += trials({"teacher": "cheap"}, [0.1], accounting="per pull", teacher_caveat="it peeks")
    traces += trials({"teacher": "fair", "learner": "informed"}, [0.0])
    (paragraph,) = found(traces)
    assert "2 settings with a real learner under the accounting “eq. 4”, “fair" in paragraph
    assert "not ranked with these, “cheap (per pull), pupil, C/K=0.1” reaches" in paragraph
    assert "cheap: it peeks." in found(traces[2:3])[0] and "informed" not in paragraph


def test_without_a_baseline_the_price_is_against_the_runner_up_and_may_be_chance():
    traces = trials({"teacher": "a"}, [0.1, 0.2, 0.3], [0.0, 0.3, 0.6])
    traces += trials({"teacher": "b"}, [1.0, 1.2, 1.4], [0.1, 0.1, 0.1])
    (paragraph,) = found(traces)
    assert "Against “b (eq. 4)" in paragraph and "do not show" not in paragraph
    assert "goes from 0.100 to 0.300, which may be chance (+0.200 [−0.545, +0.945])" in paragraph


def test_settings_are_ranked_on_the_seeds_that_they_share():
    traces = trials({"teacher": "lucky"}, [1.0, 0.0, 0.0]) + trials({"teacher": "better"}, [0.9])
    assert "that they share, “better" in found(traces)[0]
    apart = [traces[1], traces[3]]
    assert "so they are not ranked" in found(apart)[0] and "lowest" not in found(apart)[0]


def test_the_report_opens_with_findings_and_keeps_names_as_text(trs):
    trials({"teacher": "none"}, [1.4, 1.5])
    trials({"teacher": NAME}, [0.4, 0.6], caveat="knows <i>all</i>")
    page = Path(trs("report invented --only goals,differences").out.strip()).read_text("utf-8")
    assert r"_=&lt;b&gt;&amp;$\nosuch$" in page and "<b>&" not in page and "<i>" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    parts = ["lowest mean mismatch", "<code>goals", "<table", "Difference from", "TRS frontier"]
    parts += ['id="caveats"', "<code>differences", "No command is on record for 4 trials"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_a_record_cannot_add_a_command_or_write_outside_the_folder():
    stored({}, {})
    files = {"a b/it's.yaml": "END\n$(touch made)\n", "../out.yaml": "x"}
    folder = Folder(Path("invented"))
    folder.write_record("a", Record("trs run seed=1; touch made output_dir=/x", {}, files=files))
    folder.write_record("b", Record("touch made", {}))
    steps = reproduction(collect(["invented"]), View(where=[("seed", "0")]))
    Path("empty").mkdir()
    assert follow(steps.script, "empty") == [
        "run 'seed=1;' touch made output_dir=outputs/reproduced",
        "aggregate outputs/reproduced --where=seed=0",
    ]
    assert [path.name for path in Path("empty").iterdir()] == ["a b"]
    assert Path("empty/a b/it's.yaml").read_text() == files["a b/it's.yaml"]
    assert steps.outside == {"../out.yaml": "x"} and not Path("out.yaml").exists()
