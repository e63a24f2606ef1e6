"""The way from a teacher of one's own to a paper, and from its report back to the same table."""

import hashlib
import html
import re
import subprocess
from pathlib import Path

import pytest

import trs_cli
from tests.analysis.invented import follow
from tests.guide import examples

SMALLER = {
    "check": "episodes=50",
    "tune": "episodes=60 workers=1 --trials 3 --seeds 1",
    "run": "episodes=60 'sweep.seed=[0,1]' workers=1",
    "report": "--only cumulative_cost",
}


def script_of(report):
    page = Path(report).read_text(encoding="utf-8")
    return html.unescape(re.search(r'<pre id="script">(.*?)</pre>', page, re.DOTALL)[1])


def test_the_page_and_then_its_report_in_an_empty_folder(trs, monkeypatch, tmp_path_factory):
    for command in examples("start/first-study.md")[0]:
        words, _, file = command.removeprefix("trs ").partition(" > ")
        out = trs(f"{words} {SMALLER.get(words.split()[0], '')}").out
        if file:
            Path(file).write_text(out, encoding="utf-8")

    trials = trs_cli.load("outputs/paper").trials
    window = re.search(r"window: (\d+)", Path("conf/learner/tuned.yaml").read_text())[1]
    assert set(trials.seed) == {0, 1} and set(trials["learner.window"]) == {int(window)}
    rows = re.findall(r"^(\w+) .*pm.*\\\\$", Path("table.tex").read_text("utf-8"), re.MULTILINE)
    assert sorted(rows) == ["Ours", "mixture", "none", "push"]
    assert Path("figures/figure2_mismatch.pdf").read_bytes().startswith(b"%PDF")

    table, script = trs("aggregate outputs/paper").out, script_of("outputs/paper/report.html")
    monkeypatch.chdir(empty := tmp_path_factory.mktemp("empty"))
    *_, again = (trs(f"{w} workers=1" if w[:3] == "run" else w) for w in follow(script, empty))
    assert again.out == table and "Closer" in table


def test_a_data_file_is_checked_by_its_hash_and_the_chosen_rows_come_back(trs, tmp_path_factory):
    data = b"x,arm\n" + b"".join(b"%d,%c\n" % (n % 7, b"ab"[n % 3 > 0]) for n in range(30))
    Path("my data.csv").write_bytes(data)
    world = "environment=table 'environment.path=my data.csv' environment.label=arm"
    trs(f"run {world} episodes=30 'sweep.teacher=[none,push]' output_dir=here workers=1")
    choice = "--where teacher=push --label 'push=a & b' --metrics cost,mismatch"
    script = script_of(trs(f"report here {choice} --only cumulative_cost").out.strip())
    assert hashlib.sha256(data).hexdigest() in script

    (empty := tmp_path_factory.mktemp("empty")).joinpath("my data.csv").write_bytes(data + b"1,a\n")
    with pytest.raises(subprocess.CalledProcessError):
        follow(script, empty)
    (empty / "my data.csv").write_bytes(data)
    run, aggregate = follow(script, empty)
    trs(f"{run} workers=1")
    assert trs(aggregate).out == trs(f"aggregate here {choice}").out
