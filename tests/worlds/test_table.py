from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tests.helpers import build, run
from trs_cli import Refusal

ROWS = [
    (datetime(2024, 2, 1, 9, 30), 1250.5, "Zürich", "late", "early"),
    (datetime(2024, 1, 2, 14, 0), -0.25, "Oslo, Nord", "early", "early"),
    (datetime(2023, 12, 25, 8, 5), 3.0, "#7 Street", "late", "late"),
    (datetime(2024, 1, 13, 0, 0), 0.125, "Zürich", "on time", "early"),
]
CONTEXTS = [[3, 1, 0, 0], [-0.25, 0, 1, 0], [0.125, 0, 0, 1], [1250.5, 0, 0, 1]]
SETTINGS = (
    "environment.label=delay environment.time=when environment.target_column=approved "
    "environment.scaling=none episodes=4"
)


def text(separator=",", date="%Y-%m-%d %H:%M", number=str, quote=False):
    def cell(value):
        return f'"{value}"' if quote or separator in value else value

    lines = [("when", "size", "city", "delay", "approved")]
    lines += [(when.strftime(date), number(size), *rest) for when, size, *rest in ROWS]
    return "".join(separator.join(map(cell, line)) + "\n" for line in lines)


def comma(value):
    return str(value).replace(".", ",")


@pytest.fixture
def table(tmp_path):
    def save(content, words=SETTINGS, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode(encoding))
        return f"environment=table environment.path={path} {words}"

    return save


def rounds(words, count=4):
    return build(words).arena.world.draw(np.arange(count))


def assert_is_the_sample(words):
    found = rounds(words)
    assert found.contexts.tolist() == CONTEXTS
    assert found.means.argmax(axis=1).tolist() == [1, 0, 2, 1]
    assert found.target.tolist() == [1, 0, 0, 0]


SAVED = {
    "clean": text(),
    "byte-order mark and CRLF": "\ufeff" + text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "tabs": text("\t"),
    "semicolons and decimal commas": text(";", "%d.%m.%Y %H:%M", comma),
    "quoted decimal commas": text(number=comma),
    "thousands": text(number="{:,}".format),
    "all quoted": text(quote=True),
    "title": "Delays in 2024\n\n" + text(),
    "padded title": "Delays, by city;;;;\n;;;;\n" + text(";", number=comma),
    "separator line": "sep=;\n" + text(";"),
    "empty rows": text().replace("early\n", "early\n\n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in text().splitlines()),
    "spaces": text(";").replace(";", " ; "),
    "a no-break space": text().replace("#7 ", "#7\u00a0").replace("early\n", "early\u00a0\n", 1),
    "capitals in the header": text().replace("delay,approved", "Delay,APPROVED"),
    "a title like a column": "delay\n" + text(),
    "no last newline": text().rstrip(),
    "month first": text(date="%m/%d/%Y %I:%M %p"),
    "day first": text(date="%d/%m/%y"),
    "month names": text(date="%d-%b-%Y"),
    "time zone": text(date="%Y-%m-%dT%H:%M:%S+01:00"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_alike_however_it_was_saved(table, way):
    assert_is_the_sample(table(SAVED[way]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(table, encoding):
    words = table(text(), encoding=encoding)
    with pytest.raises(Refusal, match=r"set environment\.encoding"):
        build(words)
    assert_is_the_sample(f"{words} environment.encoding={encoding}")


def test_the_reading_and_classes_that_look_alike_are_reported(table, capsys):
    build(table(text().replace("on time", "Late")))
    said = capsys.readouterr().err
    assert "both 'Late' and 'late'" in said
    assert "4 rows; numbers: size; classes: city; actions: early, Late, late" in said


def test_parquet_reads_like_csv(tmp_path):
    frame = pd.DataFrame(ROWS, [9, 3, 4, 1], ["when", "size", "city", "delay", "approved"])
    frame.astype({"city": "category"}).to_parquet(path := tmp_path / "table.parquet")
    assert_is_the_sample(f"environment=table environment.path={path} {SETTINGS}")


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        (text(), "environment.label=dealy", "no column dealy; did you mean delay"),
        (text(), "environment.columns=[size,delay]", "delay holds the rewards"),
        (text(), "episodes=5", "has 4 rows; set episodes=4"),
        (text().replace("-0.25", "NA"), "", "column size has no value in row 2"),
        (text().replace("-0.25", "few"), "", "column size holds 'few' in row 2"),
        (text(number="{}%".format), "", "column size holds '.*%'"),
        (text(number="{} kg".format), "", "column size holds '.* kg'"),
        (text(";", number=lambda _: "1,500"), "", "ambiguous; set environment.decimal"),
        (text(";").replace("3.0", "3,5"), "", "no number with a decimal comma"),
        (
            text(date="%m/%m/%Y").replace("02/02", "01/03").replace("01/01", "02/01"),
            "",
            "ambiguous",
        ),
        (text().replace("2024-01-13", "soon"), "", "column when holds 'soon 00:00' in row 4"),
        (text().replace("on time", "on,time"), "", "row 4 has more cells than the header"),
        (text().replace("city", "size"), "", "two columns named size"),
        (text().replace("late,late", "late,never"), "", "approved names never, which is no action"),
        (text().splitlines()[0], "", "no complete row"),
        (text().replace('Nord"', "Nord"), "", "unclosed quote"),
        ("", "", "is empty"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(table, content, words, message):
    with pytest.raises(Refusal, match=message):
        build(table(content, f"{SETTINGS} {words}"))


def test_missing_cells_are_dropped_or_filled_on_request(table):
    words = table(text().replace("1250.5", ""))
    dropped = rounds(f"{words} environment.missing=drop episodes=3", 3)
    assert dropped.contexts.tolist() == CONTEXTS[:3]
    assert rounds(f"{words} environment.missing=fill").contexts[3, 0] == pytest.approx(2.875 / 3)


def test_scaling_repeating_and_shuffling(table):
    words = table(text())
    scaled = rounds(f"{words} environment.scaling=standard").contexts[:, 0]
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 1))
    assert rounds(f"{words} environment.scaling=minmax").contexts[[1, 3], 0].tolist() == [0, 1]
    assert (
        rounds(f"{words} environment.repeat=true episodes=8", 8).contexts.tolist() == 2 * CONTEXTS
    )
    shuffled = rounds(f"{words} environment.shuffle=true").contexts.tolist()
    assert shuffled != CONTEXTS and sorted(shuffled) == sorted(CONTEXTS)


def test_reward_columns_are_actions(table):
    words = "environment.rewards=[a,b] environment.target=b episodes=2"
    found = rounds(table("x,a,b\n1,0.2,1\n2,0.5,0\n", words), 2)
    assert (found.means.tolist(), found.target.tolist()) == ([[0.2, 1], [0.5, 0]], [1, 1])
    with pytest.raises(Refusal, match=r"column a holds 1.5 in row 2, outside \[0, 1\]"):
        build(table("x,a,b\n1,0.2,1\n2,1.5,0\n", words))


@pytest.mark.parametrize("teacher", ["mixture", "canonical", "push", "reactive"])
def test_teachers_steer_a_learner_of_a_table(table, teacher):
    values = np.random.default_rng(0).standard_normal(1500)
    content = "x,sign\n" + "".join(f"{x},{int(x > 0)}\n" for x in values)
    words = table(content, "environment.label=sign environment.target=1 episodes=1500")
    free, taught = (
        run(f"{words} teacher=none"),
        run(f"{words} teacher={teacher} teacher.budget=0.9"),
    )
    assert free["regret"].mean() < 0.1 and taught["regret"].mean() > 0.2
    assert taught["mismatch"].mean() < free["mismatch"].mean() / 2
