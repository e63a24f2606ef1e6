"""The report's page, and the script that makes its results again."""

import re
from pathlib import Path

import pytest

from tests.analysis.invented import follow, stored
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


def test_the_report_names_no_winner_and_keeps_names_as_text(trs):
    trials({"teacher": "none"}, [1.4, 1.5])
    trials({"teacher": NAME}, [0.4, 0.6], caveat="knows <i>all</i>")
    page = Path(trs("report invented --only goals,differences").out.strip()).read_text("utf-8")
    assert r"_=&lt;b&gt;&amp;$\nosuch$" in page and "<b>&" not in page and "<i>" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    parts = ["<code>goals", "<table", "Difference from", "TRS frontier"]
    parts += ['id="caveats"', "<code>differences", "No command is on record for 4 trials"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places) and "lowest" not in page and "beats" not in page[: places[3]]


@pytest.mark.parametrize(("teachers", "tables"), [("push,none", 0), ("push,mixture", 1)])
def test_the_report_has_the_theory_only_where_the_papers_teacher_ran(trs, teachers, tables):
    trs(f"run episodes=20 'sweep.teacher=[{teachers}]' workers=1")
    page = Path(trs("report --only comparison").out.strip()).read_text("utf-8")
    assert (page.count("<h3>Claims"), page.count('id="theory"')) == (tables, tables)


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
