"""What Hydra's users type by habit is honoured, or refused with what to type."""

from pathlib import Path

import pytest

import trs_cli
from tests.helpers import grid
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid

EXPERIMENT = """\
# @package _global_
defaults:
  - override /teacher: push
episodes: 20
teacher:
  budget: "0.2"
"""


def save(name, text):
    Path("conf", name).parent.mkdir(parents=True, exist_ok=True)
    Path("conf", name).write_text(text)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("hydra.run.dir=x", "output_dir="),
        ("-m hydra.sweep.dir=x seed=1,2", "output_dir="),
        ("hydra.job.chdir=true", "working folder"),
        ("hydra/launcher=joblib", "add -m"),
        ("hydra.verbose=true", "no effect"),
        ("output_dir=${hydra:runtime.output_dir}", "runtime.cwd"),
        ("+experiment=mine", "no folder conf/experiment"),
        ("--config-name mine", "no mine.yaml"),
    ],
)
def test_what_would_do_nothing_is_refused(trs, words, named):
    refusal = trs(f"run {words}", status=1).err
    assert named in refusal and len(refusal.splitlines()) == 1


@pytest.mark.parametrize("words", ["-m seed=3,4", "sweep.seed=[3,4]"])
def test_a_folder_is_named_by_each_trials_settings(trs, words):
    trs(f"run episodes=20 {words} output_dir=${{hydra:runtime.cwd}}/${{teacher}}/${{seed}}")
    for seed in (3, 4):
        assert trs_cli.load(f"mixture/{seed}").trials.seed.tolist() == [seed]


def test_a_sweep_has_one_time_of_day():
    assert len(grid().plans(["sweep.seed=range(5)", "output_dir=runs/${now:%S.%f}"])) == 1


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("experiment/mine.yaml", EXPERIMENT, "+experiment=mine"),
        ("experiment/mine.yaml", EXPERIMENT, "-m experiment=mine"),
        ("mine.yaml", EXPERIMENT, "--config-name mine"),
        (
            "mine.yaml",
            EXPERIMENT.replace("  - o", "  - config\n  - _self_\n  - o"),
            "-cn mine.yaml",
        ),
    ],
)
def test_a_file_of_choices_and_settings_runs(trs, name, text, words):
    save(name, text)
    trs(f"run {words}")
    expected = grid().single(["teacher=push", "episodes=20", "teacher.budget=0.2"])
    assert trs_cli.load().trials.trial.tolist() == [expected.id]


def test_an_experiment_beats_an_options_file_and_may_name_a_class(trs):
    save("experiment/wide.yaml", "# @package _global_\nlearner: {ridge: 9}")
    save("experiment/own.yaml", "# @package _global_\nlearner: {_target_: pupil.Pupil}")
    Path("pupil.py").write_text("class Pupil: pass")
    own = Grid(Composer())
    assert own.single(["+experiment=wide", "learner=linucb"]).settings["learner.ridge"] == 9
    assert own.single(["+experiment=own"]).id == own.single(["learner._target_=pupil.Pupil"]).id


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("episodes: 20", "# @package _global_"),
        ("defaults: [{override /teacher: push}]", "# @package _global_"),
        ("# @package _global_\nhydra: {run: {dir: x}}", "output_dir="),
        ("# @package _global_\nepisode: 3", "did you mean episodes?"),
    ],
)
def test_a_faulty_experiment_is_refused(trs, text, named):
    save("experiment/mine.yaml", text)
    assert named in trs("run +experiment=mine", status=1).err


def test_a_log_gets_plain_lines(trs):
    log = trs("run episodes=20 sweep.seed=range(5)").err
    assert "Running 5 trials.\n" in log and "\r" not in log and "%|" not in log


def test_names_beyond_ascii_need_no_quotes(trs):
    Path("größe.csv").write_text("größe,é,y\n1,2,a\n2,3,b\n", encoding="utf-8")
    words = "environment=table environment.path=größe.csv environment.columns=[größe,é]"
    recipe = grid().single([*words.split(), "environment.label=y", "episodes=2"])
    assert recipe.settings["environment.columns"] == ["größe", "é"]
