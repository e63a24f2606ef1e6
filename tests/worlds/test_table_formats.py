"""Workbooks, JSON lines and Parquet folders; other formats; files that are too large."""

import bz2
import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.helpers import build
from tests.worlds.test_table import SAMPLE, SETTINGS, assert_is_the_sample
from trs_cli import Refusal
from trs_cli.worlds.table import file, rows

pytestmark = pytest.mark.usefixtures("trs")  # for its working folder
LINES = {"orient": "records", "lines": True, "date_format": "iso"}


def contexts(path, words=""):
    table = f"environment=table environment.path={path} environment.label=y"
    trial = build(f"{table} environment.scaling=none {words}")
    return trial.dynamics.world.draw(np.arange(trial.episodes)).contexts.tolist()


def two_rows(x, **more):
    return pd.DataFrame({"x": x, "y": ["a", "b"], **more})


def save(path, frame):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if ".json" in path:
        frame.to_json(path, **LINES)
    else:
        kind = Path(path).suffixes[0][1:].replace("xlsx", "excel")
        getattr(frame, f"to_{kind}")(path)


@pytest.mark.parametrize("name", ["t.xlsx", "t.jsonl", "t.json", "t.jsonl.gz", "t.parquet.gzip"])
def test_a_format_reads_like_csv_and_is_refused_when_cut_short(name):
    save(name, SAMPLE)
    assert_is_the_sample(words := f"environment=table environment.path={name} {SETTINGS}")
    Path(name).write_bytes(Path(name).read_bytes()[:-30])
    with pytest.raises(Refusal, match=r"is unreadable|line 4 is not one JSON object"):
        build(words)


@pytest.mark.parametrize("name", ["t.xlsx", "t.jsonl", "t.parquet"])
def test_stored_numbers_and_booleans_are_not_ambiguous(name):
    save(name, pd.DataFrame({"Unnamed: 0": [0, 1], "x": [999, 1.125], "a": [True, False], "b": 1}))
    words = f"environment=table environment.path={name} environment.rewards=[a,b]"
    found = build(f"{words} environment.scaling=none").dynamics.world.draw(np.arange(2))
    assert (found.contexts.tolist(), found.means.tolist()) == ([[999], [1.125]], [[1, 1], [0, 1]])


def test_a_sheet_is_chosen_by_name_or_number_and_its_rows_are_named():
    with pd.ExcelWriter("t.xlsx") as book:
        two_rows([1, 2]).to_excel(book, sheet_name="old", startrow=3, startcol=2)
        two_rows([3, 4]).to_excel(book, sheet_name="2024")
        two_rows([5, "few"], note="two\nlines").to_excel(book, sheet_name="bad", startrow=2)
    assert contexts("t.xlsx") == contexts("t.xlsx", "environment.sheet=old") == [[1], [2]]
    assert contexts("t.xlsx", "environment.sheet=2") == [[3], [4]]
    assert contexts("t.xlsx", "environment.sheet=2024") == [[3], [4]]
    with pytest.raises(Refusal, match="column x holds 'few' in line 5"):
        contexts("t.xlsx", "environment.sheet=bad")
    with pytest.raises(Refusal, match="has no sheet 0; choose from old, 2024, bad"):
        contexts("t.xlsx", "environment.sheet=0")


def test_json_lines_may_nest_and_lack_keys():
    first, second = '{"y":"a","v":[1,2.5],"u":{"age":3}}', '{"u":{"age":4},"y":"b","v":[5,6],"z":7}'
    Path("t.jsonl").write_text(f"\n{first}\n\n{second}\n")
    assert contexts("t.jsonl", "environment.missing=fill") == [[3, 1, 2.5, 7], [4, 5, 6, 7]]
    with pytest.raises(Refusal, match="column z holds '' in line 2"):
        contexts("t.jsonl")


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
def test_other_json_is_refused_with_the_way_to_write_lines(orient, indent):
    two_rows([1, 2]).to_json("t.json", orient=orient, indent=indent)
    with pytest.raises(Refusal, match=r"JSON.*to_json\(orient='records', lines=True\)"):
        contexts("t.json")


UNREAD = "pkl pkl.gz html xml dta h5 orc md tex xls ods arff csv.tar csv.tar.gz csv.zst"


@pytest.mark.parametrize("name", UNREAD.split())
def test_a_format_that_is_not_read_is_refused_as_what_it_is(name):
    Path(f"t.{name}").write_text("x|y\n1|a\n2|b\n")
    kind = name.removesuffix(".gz").split(".")[-1]
    with pytest.raises(Refusal, match=rf"is a \.{kind} file; save it as CSV"):
        contexts(f"t.{name}")


@pytest.mark.parametrize(
    ("pattern", "values"),
    [
        ("part.{}", range(12)),
        ("{}/data", range(8, 12)),
        ("month={}/data", range(8, 12)),
        ("rate={}/data", [-1, -0.5, 0.25, 0.5, 2, 10.0]),
    ],
)
def test_numbers_in_a_folders_names_order_as_numbers(pattern, values):
    for value in values:
        (path := Path("t", pattern.format(value) + ".parquet")).parent.mkdir(0o777, True, True)
        two_rows(float(value)).to_parquet(path)
    Path("t/_SUCCESS").touch()
    assert contexts("t", "environment.columns=[x]")[::2] == [[value] for value in values]


def test_the_files_of_a_folder_share_one_schema():
    save("t/1.parquet", two_rows([1, 2], v=None).astype({"y": "category"}))
    save("t/2.parquet", two_rows([3.5, 4.5], v=[[5], [7]], z=[8, 10]))
    filled = [[6, 1, 9], [6, 2, 9], [5, 3.5, 8], [7, 4.5, 10]]
    assert contexts("t", "environment.missing=fill") == filled
    with pytest.raises(Refusal, match="column z holds '' in row 1"):
        contexts("t", "environment.columns=[z]")


@pytest.mark.parametrize("link", ["away/1.parquet", "away"])
def test_an_edit_behind_a_link_is_noticed(link):
    save("away/1.parquet", two_rows([1, 2]))
    Path("t").mkdir()
    Path("t/link").symlink_to(Path(link).absolute())
    assert contexts("t") == [[1], [2]]
    save("away/1.parquet", two_rows([3, 4]))
    assert contexts("t") == [[3], [4]]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.jsonl", "t.parquet", "t.feather"])
def test_a_wide_table_is_refused_before_its_cells_are_looked_at(name, monkeypatch):
    save(name, pd.DataFrame(np.eye(4, 2000)).add_prefix("x").assign(y=[*"abab"]))
    assert contexts(name, "environment.columns=[x1]") == [[0], [1], [0], [0]]
    for module in ("file", "text"):
        monkeypatch.delattr(f"trs_cli.worlds.table.{module}.as_text")
    with pytest.raises(Refusal, match="2,000 features, over the limit of 512"):
        contexts(name)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.jsonl.bz2", "t.zip", "t.xlsx"])
def test_a_file_that_unpacks_hugely_is_refused_unread(name, monkeypatch):
    if pack := {".gz": gzip, ".bz2": bz2}.get(Path(name).suffix):
        Path(name).write_bytes(pack.compress(bytes(2**20)) * 100)
    else:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("table", bytes(100 * 2**20))
    for reader in ("read_text", "_read_json", "_read_sheet"):
        monkeypatch.delattr(file, reader)
    with pytest.raises(Refusal, match="unpacks to over 100,000,000 bytes"):
        contexts(name)


@pytest.mark.parametrize(("limit", "most"), [("MOST_ROWS", 1), ("MOST_CELLS", 3)])
def test_rows_are_counted_before_they_are_read(limit, most, monkeypatch):
    save("t.parquet", two_rows([1, 2]))
    monkeypatch.setattr(file, limit, most)
    monkeypatch.delattr(rows.TableFile, "_complete")
    with pytest.raises(Refusal, match="has 2 rows; the limit for 2 columns is 1"):
        contexts("t.parquet")
