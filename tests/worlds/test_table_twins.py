"""Cells, names and files that look like something else."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trs_cli
from tests.helpers import build
from tests.worlds.test_table_formats import contexts, save, two_rows
from trs_cli import Refusal

pytestmark = pytest.mark.usefixtures("trs")  # for its working folder
TABLE = "environment=table environment.path=t.csv"


def rounds(words):
    trial = build(words)
    return trial.dynamics.world.draw(np.arange(trial.episodes))


def write(**columns):
    pd.DataFrame(columns).to_csv("t.csv", index=False)


@pytest.mark.parametrize("path", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("labels", "count"), [(["2.1", "2.10"], 3), (["0E12", "0E45"], 3), (["1", "1.0"], 2)]
)
def test_only_plain_whole_numbers_are_merged(path, labels, count):
    save(path, pd.DataFrame({"y": [*labels, "other"]}))
    assert build(f"{TABLE} environment.path={path} environment.label=y").dynamics.actions == count


@pytest.mark.parametrize(("typed", "twin"), [("1_1", "11"), ("2.10", "2.1"), ("010", "8")])
def test_a_target_is_never_its_twin(trs, typed, twin):
    write(x=range(3), y=[typed, twin, "other"])
    words = f"{TABLE} environment.label=y"
    Path("conf/sweep").mkdir(parents=True)
    Path("conf/sweep/mine.yaml").write_text(f"environment.target: {typed}")
    assert f"\"environment.target='{typed}'\"" in trs(f"run {words} sweep=mine", status=1).err
    for row, name in enumerate([typed, twin]):
        found = rounds(f"{words} environment.target='{name}'")
        assert found.target[row].tolist() == (found.means[row] == 1).tolist()


def test_no_columns_is_no_context():
    write(x=[1, 2], y=["a", "b"])
    assert contexts("t.csv", "environment.columns=[]") == [[], []]
    assert contexts("t.csv", "environment.columns=*") == [[1], [2]]


def test_hexadecimal_parts_are_played_in_order():
    for number in range(8, 18):
        save(f"parts/{number:08x}.parquet", two_rows([number] * 2))
    assert contexts("parts")[::2] == [[number] for number in range(8, 18)]


def test_a_delta_table_is_no_plain_folder():
    save("delta/part-0.parquet", two_rows([1, 2]))
    Path("delta/_delta_log").mkdir()
    with pytest.raises(Refusal, match="has a _delta_log"):
        contexts("delta")


def test_the_first_visible_sheet_is_read():
    with pd.ExcelWriter("t.xlsx") as book:
        two_rows([1, 2]).to_excel(book, sheet_name="old")
        two_rows([3, 4]).to_excel(book, sheet_name="new")
        book.book["old"].sheet_state, book.book.active = "hidden", 1
    assert contexts("t.xlsx") == [[3], [4]]
    assert contexts("t.xlsx", "environment.sheet=old") == [[1], [2]]


def order(times, words=""):
    write(x=range(3), y=list("aba"), at=times)
    return [int(x) for (x,) in contexts("t.csv", f"environment.time=at {words}")]


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-01 10:00:02 UTC", "2024-03-01 10:00:01.5 UTC", "2024-03-01 10:00:03 UTC"],
        ["21/02/2024 16:48:00 +0100", "21/02/2024 16:50:00 +0200", "22/02/2024 01:00:00 +0100"],
        [43112, 43101, 43113],  # a spreadsheet's days
    ],
)
def test_times_that_need_no_setting(times):
    assert order(times) == [1, 0, 2]


@pytest.mark.parametrize(
    ("times", "setting"),
    [
        (["2024-03-01 12:00+02:00", "2024-03-01 11:00", "2024-03-01 09:00Z"], "ISO8601"),
        (["010120", "020120", "311219"], "'%d%m%y'"),
    ],
)
def test_ambiguous_times_are_refused_with_the_setting_that_settles_them(times, setting):
    with pytest.raises(Refusal, match=re.escape(f"environment.time_format={setting}")):
        order(times)
    assert order(times, f"environment.time_format={setting}") == [2, 0, 1]


REWARDS = f"{TABLE} environment.rewards=[a,b]"


def test_t_and_f_are_rewards():
    write(a=["t", "f"], b=["F", "T"])
    assert rounds(REWARDS).means.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("cell", "advice"),
    [("$0.00", "write it with no unit"), ("25%", "write it with no unit"), ("", "write 0 there")],
)
def test_the_advice_on_a_reward_keeps_its_row(cell, advice):
    write(a=[cell, "1"], b=[1, 0])
    with pytest.raises(Refusal, match=advice) as refusal:
        rounds(REWARDS)
    assert "fill" not in str(refusal.value)


def test_a_reversed_range_is_a_cost():
    write(a=[10, 2], b=[4, 0])
    assert rounds(f"{REWARDS} environment.reward_range=[10,0]").means.tolist() == [
        [0, 0.6],
        [0.8, 1],
    ]


def test_json_is_read_to_any_depth_and_unused_fields_may_hold_anything():
    records = [
        {"c": {"user": {"age": 3}}, "y": "a", "extra": [1]},
        {"c": {"user": {"age": 5}}, "y": "b", "extra": "text"},
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    pd.DataFrame(records).drop(columns="extra").to_parquet("t.parquet")
    for path in ("t.jsonl", "t.parquet"):
        assert contexts(path, "environment.columns=[c.user.age]") == [[3], [5]]


def test_the_advice_on_spaces_works(trs):
    Path("t.csv").write_text("x y\n1 a\n2 b\n")
    command = f"run {TABLE} environment.label=y"
    advice = re.search(r'as in (".*") for spaces', trs(command, status=1).err)[1]
    assert "2 rows; numbers: x" in trs(f"{command} {advice}").out


@pytest.mark.parametrize(
    "words", ["missing=fill", "columns=[x]", "columns=[x] environment.missing=drop"]
)
def test_short_rows_are_read_unless_they_have_slipped(trs, words):
    def trace(row):
        Path(name := f"{len(row)}.csv").write_text(f"x,arm,y\n1,a,5\n{row}\n3,a,7\n4,b,1\n")
        table = f"environment=table environment.label=arm environment.path={name}"
        return trs_cli.simulate(*f"{table} environment.{words}".split())

    assert len(trace("2,b")) == 4
    assert trace("2,b").equals(trace("2,b,"))
    if "drop" in words:
        assert len(trace("2,south")) == 3
    else:
        with pytest.raises(trs_cli.Refusal, match="line 3 has fewer cells"):
            trace("2,south")
