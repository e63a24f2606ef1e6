import re
import runpy
import textwrap
from pathlib import Path

import pytest

import trs_cli
from tests.guide import examples
from tests.helpers import ROOT, assert_close, run
from trs_cli.learners.mdp.restart_q_ucb import RestartQUCB


def follow(trs, commands, smaller):
    for command in commands:
        program, _, words = command.partition(" ")
        if program == "python":
            runpy.run_path(words)
        else:
            yield trs(f"{words} {smaller}" if words.startswith("run") else words).out


def test_the_plug_in_guide(trs):
    commands, (notebook,) = examples("plugins.md")
    shown = list(follow(trs, commands, "episodes=200 seed=0 workers=1"))
    assert re.search(r"\nLift .*\nmixture ", shown[3], re.DOTALL)
    counts = {folder.name: len(trs_cli.load(folder).trials) for folder in Path("outputs").iterdir()}
    once = ["spite", "thrifty", "nested", "compiled", "river", "vw", "seasons"]
    assert counts == {"table1": 72, "greedy": 3} | dict.fromkeys(once, 1)
    in_python = trs_cli.simulate("episodes=200", "learner._target_=greedy.EpsilonGreedy")
    compiled = trs_cli.load("outputs/compiled").traces
    assert compiled.regret.tolist() == in_python.regret.tolist()
    exec(notebook, names := {})
    assert len(names["trace"]) == 2000


def test_the_architecture_page_shows_the_loop_and_a_wrapper_that_works(trs):
    _, (loop,) = examples("architecture.md")
    assert textwrap.indent(loop, "    ") in (ROOT / "trs_cli/trial/loops.py").read_text("utf-8")
    page = runpy.run_path("trs_cli/learners/wrappers/explore.py")
    words = "environment=random_mdp episodes=400"
    wild = run(words, learner=page["Explore"](RestartQUCB(None, 0.05), 1.0))
    assert_close(wild, run(f"{words} learner=uniform"))
    some = run(words, learner=page["Explore"](RestartQUCB(None, 0.05), 0.25))
    assert some["series.explored"].mean() == pytest.approx(0.25 * 5, rel=0.15)


def test_forgetting_pays_on_flights_in_order_only(trs):
    commands, _ = examples("tables.md")
    assert "environment.shuffle=true" in list(follow(trs, commands, "seed=0"))[-1]
    trials = trs_cli.load("outputs/flights").trials
    errors = trials.pivot_table("average_regret", "environment.shuffle", "learner")
    gain = errors.linucb - errors.discounted_linucb
    assert gain[False] > 0 > gain[True]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
