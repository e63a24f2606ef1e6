import re
import runpy
import textwrap
from pathlib import Path

import pytest

import trs_cli
from tests.guide import examples
from tests.helpers import ROOT, run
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


def test_the_learners_guide(trs):
    commands, _ = examples("learners.md")
    shown = list(follow(trs, commands, "workers=1 episodes=2000"))
    assert "failed" not in shown[0] and "series.alarms" in shown[4]
    guards = trs("aggregate outputs/guard --format csv").table
    assert dict(zip(guards.environment, guards["series.alarms"], strict=True)) == {
        "linear_bandit": 1,
        "random_mdp": 1,
    }
    explore, words = runpy.run_path("explore.py")["Explore"], "environment=random_mdp episodes=50"
    wild = run(words, learner=explore(RestartQUCB(None, 0.05), 1.0))
    assert wild["regret"] == pytest.approx(run(f"{words} learner=uniform")["regret"])


def test_the_architecture_page_shows_the_loop(trs):
    _, (loop,) = examples("architecture.md")
    assert textwrap.indent(loop, "    ") in (ROOT / "trs_cli/trial/loops.py").read_text("utf-8")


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
