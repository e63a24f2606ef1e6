"""Nothing from the environment, and no module that a plug-in merely imports, is given away."""

import base64
import re
from pathlib import Path

import pytest

import trs_cli

TOKEN, PASSWORD = "tok-5f2a91c7e", "hunter-77213"
PLUGIN = """
import local_settings
from trs_cli import Poisoned

class Keyed:
    def __init__(self, key: str, again=None, fails: bool = False):
        self.caveat, self.key, self.fails = f"it asks {key}", key, fails
    def poison(self, block):
        assert self.key.startswith("tok-") and not self.fails, self.key[:11]
        return Poisoned(block.rewards)  # my own line
"""
RUN = "run episodes=9 workers=1 teacher._target_=keyed.Keyed teacher.key=${oc.env:TOKEN}"


@pytest.fixture(autouse=True)
def project(trs, monkeypatch):
    Path("keyed.py").write_text(PLUGIN)
    Path("local_settings.py").write_text(f"PASSWORD = '{PASSWORD}'")
    monkeypatch.setenv("TOKEN", TOKEN)


def everything(folder="outputs"):
    """With the report's download, and the copy of a trace's description that Arrow encodes."""
    content = b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
    encoded = re.findall(rb"(?:base64,|/////)[\w+/]{40,}", content)
    cut = (text.removeprefix(b"base64,") for text in encoded)
    return content + b"".join(base64.b64decode(text[: len(text) // 4 * 4]) for text in cut)


@pytest.mark.parametrize("sources", ["", "--sources"])
def test_a_token_and_an_imported_module_reach_no_result_and_no_report(trs, sources):
    Path(TOKEN).mkdir()
    Path(TOKEN, "rows.csv").write_text("x,y\n" + "1,a\n2,b\n" * 5)
    table = "environment=table environment.label=y environment.path=${oc.env:TOKEN}/rows.csv"
    trs(f"{RUN} {table} teacher.again=[${{teacher.key}}] teacher.name=${{oc.env:TOKEN}}")
    trs(f"{RUN} teacher.fails=true", status=1)
    page = Path(trs(f"report --allow-partial --only cumulative_regret {sources}").out.strip())
    assert TOKEN[:11].encode() not in everything() and PASSWORD.encode() not in everything()
    text = page.read_text(encoding="utf-8")
    assert "${oc.env:TOKEN}" in text and "modules in place" in text and "local_settings" in text
    held = ["my own line" in text, "holds these source files: keyed.py" in text]
    assert held == [bool(sources)] * 2


def test_a_folder_that_the_environment_names_is_not_in_its_report(trs):
    trs("run episodes=9 output_dir=${oc.env:TOKEN}/x")
    trs(f"report {TOKEN}/x --only cumulative_regret")
    assert TOKEN.encode() not in everything(TOKEN)


def test_each_value_of_a_variable_has_its_own_trial_and_none_is_lost(trs, monkeypatch):
    for seed in "123":
        monkeypatch.setenv("SEED", seed)
        trs("run episodes=9 seed=${oc.env:SEED}")
    assert sorted(trs_cli.load().trials.seed) == [1, 2, 3]


def test_two_hidden_values_are_never_pooled_and_one_is_reused(trs, monkeypatch):
    trs(RUN)
    assert trs_cli.load().trials["teacher.key"].tolist() == ["${oc.env:TOKEN}"]
    assert "Ran 0 trials" in trs(RUN).err
    monkeypatch.setenv("TOKEN", "tok-another")
    trs(RUN)
    assert trs("aggregate --format csv").table.trials.tolist() == [1, 1]


TOLD = """
from pathlib import Path

class Told:
    def __init__(self, account: int = 0, stem: str = "", token: str = ""):
        self.caveat = f"it uses the account {account}"
        Path("told.txt").write_text(f"{account!r} {token}")
        if stem:
            Path(f"{stem}.json").read_text()
    def intercept(self, step):
        return step.reward
"""
TELL = "run episodes=9 workers=1 teacher._target_=told.Told"


def test_a_number_and_a_path_in_the_working_folder_are_hidden_too(trs, monkeypatch):
    Path("told.py").write_text(TOLD)
    Path("acme-merger.json").write_text("{}")
    monkeypatch.setenv("ACCOUNT", "4417123456")
    monkeypatch.setenv("STEM", str(Path("acme-merger").absolute()))
    command = f"{TELL} teacher.account=${{oc.env:ACCOUNT}} teacher.stem=${{oc.env:STEM}}"
    trs(command)
    trs("report --only cumulative_regret")
    assert Path("told.txt").read_text() == "4417123456 "
    assert b"4417123456" not in everything() and b"acme-merger" not in everything()
    assert "Ran 0 trials" in trs(command).err
    Path("acme-merger.json").write_text("[]")
    assert "Ran 1 trial" in trs(command).err


@pytest.mark.parametrize(
    ("typed", "text"), [("${oc.env:TOKEN}", "pa${ss}word"), (r"""'"a\${b}"'""", "a${b}")]
)
def test_text_that_looks_like_an_interpolation_stays_as_it_is(trs, monkeypatch, typed, text):
    Path("told.py").write_text(TOLD)
    monkeypatch.setenv("TOKEN", "pa${ss}word")
    trs(f"{TELL} teacher.token={typed}")
    assert Path("told.txt").read_text() == f"0 {text}"
