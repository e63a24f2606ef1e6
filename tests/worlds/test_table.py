from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trs_cli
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
    return build(words).dynamics.world.draw(np.arange(count))


def assert_is_the_sample(words):
    found = rounds(words)
    assert found.contexts.tolist() == CONTEXTS
    assert found.means.argmax(axis=1).tolist() == [1, 0, 2, 1]
    assert found.target.argmax(axis=1).tolist() == [1, 0, 0, 0]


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
    "a title that holds a column": "Cities, delay, size, when, approved, and more\n" + text(),
    "a title with a stray quote": '"Delays\n' + text(),
    "two rows of names": "Trip,Trip,Trip,Outcome,Outcome\n" + text(),
    "bars": text("|"),
    "a separator after each line": text().replace("\n", ",\n"),
    "spaces around quotes": text(quote=True).replace('","', '" , "'),
    "a quote after a backslash": text().replace("Nord", r"\"Nord\""),
    "a line break in a cell": text().replace("Oslo, ", "Oslo,\n"),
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
        (text(), "environment.columns=[size,delay]", "delay holds an outcome"),
        (text(), "episodes=5", "has 4 rows to play; set episodes=4"),
        (
            text().replace("-0.25", "NA"),
            "",
            "column size holds 'NA' in line 3, which counts as missing",
        ),
        (text().replace("-0.25", "few"), "", "column size holds 'few' in line 3"),
        (text(number="{}%".format), "", "column size holds '.*%'"),
        (text(number="{} kg".format), "", "column size holds '.* kg'"),
        (text(";", number=lambda _: "1,500"), "", "ambiguous; set environment.decimal"),
        (text(";").replace("3.0", "3,5"), "", "no number with a decimal comma"),
        (
            text(date="%m/%m/%Y").replace("02/02", "01/03").replace("01/01", "02/01"),
            "",
            "ambiguous",
        ),
        (text().replace("2024-01-13", "soon"), "", "column when holds 'soon 00:00' in line 5"),
        (text().replace("on time", "on,time"), "", "line 5 has more cells than the 5 columns"),
        (text().replace("city", "size"), "", "two columns named size"),
        (text().replace("late,late", "late,never"), "", "approved names never, which is no action"),
        (text().splitlines()[0], "", "no complete row"),
        (text().replace('Nord"', "Nord"), "", "line 3 has a stray or unclosed quote"),
        (text().replace("#7", '"#7'), "", "line 4 has a stray or unclosed quote"),
        (text().replace(",early\n", ',"\n'), "", "line 2 has a stray"),
        ("Title\n\n" + text().replace("\n", "\n\n").replace("3.0", "x"), "", "'x' in line 9"),
        (text().replace("Oslo, ", "Oslo\n").replace("3.0", "x"), "", "'x' in line 5"),
        (text() + text(), "", "line 6 repeats the header"),
        (text() + "\nday,length,town,lag,wish\n" + text()[30:], "", "line 7 begins a second table"),
        (text() + "\nday,length\n1,2\n", "", "line 7 has fewer cells"),
        (text(), "environment.header=9", "line 9 does not split"),
        (text(), "environment.header=0", "header=0: should"),
        (text(), "environment.reward_range=[1,5]", "for the columns of rewards"),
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
    assert found.means.tolist() == [[0.2, 1], [0.5, 0]] and found.target.tolist() == [[0, 1]] * 2
    with pytest.raises(Refusal, match=r"column a holds '1.5' in line 3, outside \[0, 1\]"):
        build(table("x,a,b\n1,0.2,1\n2,1.5,0\n", words))


def read(table, content, words):
    """The contexts as they are, and the number of each row's best action."""
    trial = build(table(content, f"environment.scaling=none {words}"))
    found = trial.dynamics.world.draw(np.arange(trial.episodes))
    return found.contexts.tolist(), found.means.argmax(axis=1).tolist()


SPAM = [[12], [7], [33], [9]], [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (",words,spam\n0,12,ham\n1,7,spam\n2,33,ham\n3,9,spam", "label=spam"),
        (",0,1\n0,12,0\n1,7,1\n2,33,0\n3,9,1", "label=1"),
        ("12,a\n7,b\n33,a\n9,b", "label=1 header=false"),
        ("a;0,5;12\nb;1,5;7\na;0,5;33\nb;0,5;9", "label=0 columns=[2] header=false"),
        ("y,z\nx,y\n12,a\n7,b\n33,a\n9,b", "label=y header=2"),
        ("x::y\n12::a\n7::b\n33::a\n9::b", "label=y separator='::'"),
        ("x\ty\n12\ta\n7\tb\n33\ta\n9\tb", r"label=y separator='\t'"),
        ("größe,z,y\n12,1,a\n7,1,b\n33,1,a\n9,1,b", "label=y columns=[größe]"),
        ("x,y\n12,NA\n7,None\n33,NA\n9,None", "label=y missing_values=[]"),
        ("x,y\n12,a\n7,b\n-9.0,a\n33,a\n9,b", "label=y missing_values=[-9] missing=drop"),
        ("x,y\n12,a\n7,b\n33,a\n9,b\nSource: a survey", "label=y missing=drop"),
        ("x,y\n12,1\n7,2.000\n33,+1\n9,2", "label=y"),
        ("x,y\n12,01\n7,1\n33,01\n9,1", "label=y"),
        ("x,y\n12,18-25\n7,26-35\n33,18-25\n9,26-35", "label=y"),
        ("x,a,b\n12,5,1\n7,2,3\n33,4,3\n9,1,5", "rewards=[a,b] reward_range=[1,5]"),
    ],
)
def test_settings_say_how_to_read(table, content, words):
    assert read(table, content, " ".join(f"environment.{w}" for w in words.split())) == SPAM


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        (
            "x,y,arm,site\n1,5,a,north\n2,b,south\n3,7,a,north",
            "arm environment.columns=[x]",
            "line 3 has fewer cells",
        ),
        ("x,arm,note\n1,a,\n2,5,b,\n3,a,late", "arm", "line 3 has more cells"),
        ("1,5,a\n3,2,b\n4,7,a", "2", "no column 2; choose from 1, 5, a\n.*environment.header"),
        ("x,size\nred,big\nblue,small\nred,big", "big", "no column big; choose from x, size"),
        ('c,y\n"r, s","a\np,b"\nq,a', "y", "line 2 has a stray quote"),
        ("spam,x,\nspam,5,0\nham,6,1\nspam,7,2", "spam", "line 2 has more cells"),
        ("x;y\n1.250;a\n0,5;b", "y", "'1.250' in line 2, which is ambiguous"),
        ("y,x,note\n1,a,7,\n2,b,8,\n3,a,9,", "y", "line 2 has more cells than the 3 columns"),
        ('x,price,y\n1,5,"hat, red"\n2,6"hat, red"\n3,7,cap', "y", "line 3 has a stray"),
        ('x,price,y\n1,5,hat\n2,6,cap"\n3,7,cap', "y", "line 3 has a stray"),
        ('x,y,z\n1,a,5\n2, big "hat, red"\n3,b,7', "y", "line 3 has a stray"),
        ("preis;y\n999;a\n1.500;b\n2.300;b", "y", "'1.500' in line 3, .*environment.decimal"),
        ("preis\ty\n1.501\ta\n2.303\tb", "y", "'1.501' in line 2, .*environment.decimal"),
        ("preis,y\n999,a\n1.500,b\n2.300,b", "y", "'1.500' in line 3, .*environment.decimal"),
        ("x,y\n1,NA\n2,EU", "y", "'NA' in line 2.*environment.missing_values"),
    ],
)
def test_what_could_be_misread_is_refused(table, content, words, message):
    with pytest.raises(Refusal, match=message):
        build(table(content, f"environment.label={words}"))


def noted(notes):
    """100 rows, whose unused column holds these notes by line."""
    rows = (f"{line},{'ab'[line % 2]},{notes.get(line, 'none')}\n" for line in range(2, 102))
    return "x,y,note\n" + "".join(rows), "environment.label=y environment.columns=[x]"


@pytest.mark.parametrize(
    "notes",
    [
        {12: '"tall', 62: 'thin, 6 ft"'},
        {12: '"tall', 13: 'thin, 6 ft"'},
        {12: '"tall, dark', 30: "so, so", 31: "none\n", 62: 'thin"'},
        {12: '"tall', 32: 'thin"'} | dict.fromkeys(range(40, 100), '"on\nmany\nlines"'),
    ],
)
def test_two_stray_quotes_take_in_no_rows(table, notes):
    with pytest.raises(Refusal, match="line 12 has a stray quote"):
        read(table, *noted(notes))


@pytest.mark.parametrize(
    "note", ['"1 Main St\nAlbany, NY"', '"so,\n\nin all, well, yes, fine"', '5" disk', 'a "b" c']
)
def test_prose_and_inches_are_no_stray_quotes(table, note):
    assert len(read(table, *noted({12: note, 62: note}))[0]) == 100


@pytest.mark.parametrize(
    ("content", "words", "numbers"),
    [
        ("x,y\n1.500,a\n2.300,b", "", [1.5, 2.3]),
        ("x,y\n1.125,a\n2,b", "", [1.125, 2]),
        ("x;y\n1.500;a\n0.300;b", "", [1.5, 0.3]),
        ("x;y\n999;a\n1.500;b", "environment.decimal=comma", [999, 1500]),
    ],
)
def test_three_decimals_are_read_where_something_explains_them(table, content, words, numbers):
    assert np.ravel(read(table, content, f"environment.label=y {words}")[0]).tolist() == numbers


@pytest.mark.parametrize("name", ["Unnamed: 0", "Unnamed: 0.1", "...1", "__index_level_0__"])
def test_an_index_that_a_program_named_is_no_feature(table, name):
    assert read(table, f"{name},x,y\n0,5,a\n1,7,b", "environment.label=y")[0] == [[5], [7]]


@pytest.mark.parametrize("words", ["TRUE FALSE", "True False", "Yes no", "Y N", "WAHR FALSCH"])
def test_yes_and_no_pay_one_and_zero(table, words):
    content = "x,a,b\n{0},{0},{1}\n{1},{1},0.5".format(*words.split())
    found = rounds(table(content, "environment.rewards=[a,b]"), 2)
    assert (found.means.tolist(), found.contexts.shape) == ([[1, 0], [0, 0.5]], (2, 2))


def test_no_day_is_parsed_without_a_year_which_python_3_15_refuses(table, monkeypatch):
    def strictly(cells, format, parse=pd.to_datetime, **options):
        if "%d" in format and "%y" not in format.lower():
            raise ValueError("Day of month directive '%d' may not be used without a year")
        return parse(cells, format=format, **options)

    monkeypatch.setattr(pd, "to_datetime", strictly)
    words = "environment.label=y environment.time=t"
    assert read(table, "t,x,y\n2020.2,2,a\n2020.1,1,b", words)[0] == [[1], [2]]
    words += " environment.time_format='%d.%m'"
    assert read(table, "t,x,y\n01.03,2,a\n29.02,1,b", words)[0] == [[1], [2]]


def test_a_point_is_a_thousands_mark_where_a_cell_shows_it(table):
    assert read(table, "x;y\n1.250;a\n2.000,5;b", "environment.label=y")[0] == [[1250], [2000.5]]


def test_an_index_and_a_label_are_a_table_without_features(table):
    assert read(table, ",spam\n0,ham\n1,spam", "environment.label=spam") == ([[], []], [0, 1])


def test_classes_with_digits_are_no_numbers(table):
    assert read(table, "x,y\n26-35,a\n18-25,b", "environment.label=y")[0] == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        ("01.2024 11.2023 12.2023", "%m.%Y"),
        ("2023.11 2023.9 2023.10", "%Y.%m"),
        ("01022024 30122023 31122023", "%d%m%Y"),
        ("12.2023 01.2024 11.2023", "number"),
        ("1700000000000000003 1700000000000000001 1700000000000000002", None),
        (" ".join(f"2024-01-01T00:00:00.00000000{n}" for n in (3, 1, 2)), None),
    ],
)
def test_times_are_ordered_rightly_or_ask_for_their_format(table, times, time_format):
    content = "t,x,y\n{},3,a\n{},1,b\n{},2,a".format(*times.split())
    words = "environment.label=y environment.time=t"
    if time_format:
        with pytest.raises(Refusal, match=f"ambiguous; .*time_format='{time_format}'"):
            read(table, content, words)
        words += f" environment.time_format='{time_format}'"
    assert read(table, content, words)[0] == [[1], [2], [3]]


def test_a_constant_column_stays_zero_when_filled(table):
    words = "environment.label=y environment.missing=fill environment.scaling=standard"
    assert read(table, "x,y\n0.1,a\n0.1,b\n,a\n0.1,b", words)[0] == [[0]] * 4


SAMPLE = pd.DataFrame(ROWS, columns=["when", "size", "city", "delay", "approved"])


@pytest.mark.parametrize(
    "name", ["t.csv.gz", "t.csv.bz2", "t.csv.xz", "t.zip", "t.parq", "t.feather", "folder"]
)
def test_other_containers_are_read_and_refused_when_cut_short(tmp_path, name):
    save = {"t.parq": SAMPLE.to_parquet, "t.feather": SAMPLE.to_feather}.get(name, SAMPLE.to_csv)
    file = path = tmp_path / name
    if name == "folder":
        SAMPLE.to_parquet(path, partition_cols=["approved"])
        file = next(path.rglob("*.parquet"))
    else:
        save(path)
    assert_is_the_sample(words := f"environment=table environment.path={path} {SETTINGS}")
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(Refusal, match=r"is unreadable|is a folder, and not of Parquet"):
        build(words)


def test_a_list_gives_a_feature_for_each_element(tmp_path):
    lists = [list(range(12)), None, list(range(2, 14))]
    pd.DataFrame({"v": lists, "tags": [[1], [1, 2], []], "y": [*"aba"]}).to_parquet(tmp_path / "t")
    words = f"environment=table environment.path={tmp_path}/t environment.label=y"
    with pytest.raises(Refusal, match=r"column tags holds list.*environment.columns"):
        build(words)
    found = rounds(
        f"{words} environment.columns=v environment.missing=fill environment.scaling=none", 3
    )
    assert found.contexts.tolist() == [list(range(n, n + 12)) for n in range(3)]
    pd.DataFrame({"v": [[0.0] * 513] * 2, "y": [*"ab"]}).to_parquet(tmp_path / "t")
    with pytest.raises(Refusal, match="513 features, over the limit of 512"):
        build(words)


@pytest.mark.parametrize("seed", range(6))
def test_a_default_csv_equals_its_parquet_twin(tmp_path, seed):
    rng = np.random.default_rng(seed)
    columns = [
        rng.standard_normal(9) * 10.0 ** rng.integers(-20, 20, 9),
        rng.standard_normal(9).astype(np.float32),
        pd.Series(rng.integers(-5000, 5000, 8)),  # the ninth is missing
        ["a" + "".join(rng.choice([*'b ,;"|\t\n'], 3)) for _ in range(9)],
        rng.random(9) < 0.5,
    ]
    frame = pd.DataFrame(
        dict(zip("01234" if seed % 2 else "vwxyz", columns, strict=True)), range(9)
    )
    frame = frame.assign(spam=rng.permutation(["ham", "ham", "spam"] * 3)).sample(
        9, random_state=seed
    )
    frame.to_csv(tmp_path / "csv")
    frame.to_parquet(tmp_path / "parquet")
    words = "environment=table environment.label=spam environment.missing=fill environment.path="
    csv, parquet = (rounds(f"{words}{tmp_path}/{kind}", 9) for kind in ("csv", "parquet"))
    assert csv.contexts.tolist() == parquet.contexts.tolist()
    assert csv.target.tolist() == parquet.target.tolist()
    assert csv.means.argmax(axis=1).tolist() == (frame.spam == "spam").tolist()


def test_ratings_alone_are_a_bandit_with_no_context_and_all_rows_are_played(trs):
    Path("stars.csv").write_text("a,b\n" + "2,4\n" * 200)
    words = "environment.rewards=[a,b] environment.reward_range=[1,5]"
    trs(f"run environment=table environment.path=stars.csv {words} teacher=none workers=1")
    (_, trial), *_ = trs_cli.load("outputs/single").trials.iterrows()
    assert trial.episodes == 200
    assert trial.dynamic_regret % 0.5 == 0 and 0 < trial.dynamic_regret < 20  # 2 stars are 0.5
    assert "no context; actions: a, b; rewards rescaled" in " ".join(trs("aggregate").out.split())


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
