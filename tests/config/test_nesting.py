"""A wrapper's base, and settings that are mappings."""

import pytest

from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.core.messages import Refusal

FILES = {
    "shells.py": """
from dataclasses import dataclass

@dataclass
class Shell:
    base: object
    depth: int = 1

@dataclass
class Core:
    rate: float = 0.1
    extras: dict = None

@dataclass
class Logarithm:
    base: float = 2.0
""",
    "conf/learner/shell.yaml": "_target_: shells.Shell\nbase: default",
    "conf/learner/core.yaml": "_target_: shells.Core\nrate: 0.2\nextras: {a: 1}",
    "conf/learner/preset.yaml": "defaults: [shell, _self_]\n"
    "base: shell\nbase.depth: 5\nbase.base: linucb\nbase.base.exploration: 0.3",
    "conf/learner/inline.yaml": "_target_: shells.Shell\nbase: {_target_: shells.Core, rate: 0.7}",
    "conf/learner/endless.yaml": "_target_: shells.Shell\nbase: endless",
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nests")
    (folder / "conf/learner").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return Grid(Composer(folder / "conf"))


@pytest.fixture
def grid(trs, shared, monkeypatch):
    monkeypatch.chdir(shared.composer.folder.parent)
    return shared


def learner(grid, words):
    return grid.single(words.split()).component("learner")


def test_a_base_is_an_option_with_its_own_settings(grid):
    recipe = grid.single(["learner=shell", "learner.base=thompson", "learner.base.discount=0.5"])
    assert {k: v for k, v in recipe.settings.items() if k.startswith("learner.base")}.items() >= {
        "learner.base": "thompson",
        "learner.base.discount": 0.5,
        "learner.base.exploration": 0.1,
    }.items()
    assert recipe.component("learner").base.discount == 0.5
    hydra = ["learner=shell", "learner@learner.base=thompson", "learner.base.discount=0.5"]
    assert grid.single(hydra).id == recipe.id


@pytest.mark.parametrize(
    ("words", "rate"),
    [
        ("learner=shell learner.base._target_=shells.Core", 0.1),
        ("learner=shell learner.base._target_=shells.Core learner.base.rate=0.3", 0.3),
        ("learner=shell learner.base={_target_:shells.Core,rate:0.4}", 0.4),
        ("learner._target_=shells.Shell learner.base=core", 0.2),
        ("learner=inline", 0.7),
        ("learner=inline learner.base=core", 0.2),
    ],
)
def test_a_base_is_a_plug_in(grid, words, rate):
    assert learner(grid, words).base.rate == rate


def test_the_default_base_fits_the_world_and_null_is_none(grid):
    for world, base in {"linear_bandit": "linucb", "river_swim": "f_lsvi"}.items():
        assert (
            grid.single([f"environment={world}", "learner=shell"]).settings["learner.base"] == base
        )
    assert learner(grid, "environment=multi_armed learner=shell").base.exploration == 1
    assert learner(grid, "learner=preset learner.base=null").base is None


def test_a_presets_values_hold_until_their_learner_is_replaced(grid):
    assert learner(grid, "learner=preset").base.base.exploration == 0.3
    assert learner(grid, "learner=preset learner.base.base=linucb").base.base.exploration == 0.3
    other = learner(grid, "learner=preset learner.base.base=thompson")
    assert (other.base.depth, other.base.base.exploration) == (5, 0.1)
    assert learner(grid, "learner=shell learner.base=preset").base.base.base.exploration == 0.3


def test_bases_and_their_settings_are_swept(grid):
    words = ["sweep.learner=[shell,uniform]", "sweep.learner.base=[linucb,thompson]"]
    plan = grid.plan([*words, "sweep.learner.base.discount=[0.5,0.6]"])
    found = [
        (r.settings.get("learner.base"), r.settings.get("learner.base.discount"))
        for r in plan.recipes
    ]
    assert found == [("linucb", None), ("thompson", 0.5), ("thompson", 0.6), (None, None)]


def test_a_key_that_a_wrapper_lacks_goes_to_its_base(grid):
    assert learner(grid, "learner=shell learner.ridge=2").base.ridge == 2
    nested = learner(grid, "learner=preset learner.exploration=0.7 learner.depth=3")
    assert (nested.base.base.exploration, nested.depth, nested.base.depth) == (0.7, 3, 5)
    in_full = grid.single(["learner=shell", "learner.base.ridge=2"])
    assert grid.single(["learner=shell", "learner.ridge=2"]).id == in_full.id


@pytest.mark.parametrize("word", ["learner.exploration=0.1", "sweep.learner.exploration=[0.1]"])
def test_a_sweep_gives_a_wrapped_learner_the_same_settings(grid, word):
    plan = grid.plan(["sweep.learner=[linucb,adaptive_linucb,steady_linucb]", word])
    alone, wrapped, twice = (recipe.component("learner") for recipe in plan.recipes)
    assert alone.exploration == wrapped.base.exploration == twice.base.base.exploration == 0.1


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("learner=shell learner.base=linucbb", "learner.base=linucbb: no such learner; did you"),
        ("learner=shell learner.base.ridge=-1", "learner.base.ridge=-1: should be"),
        ("learner=shell learner.ridge=-1", "ridge=-1: should be"),
        ("learner=shell learner.base=shells.Core", "write learner.base._target_=shells.Core"),
        ("learner._target_=shells.Shell", "learner.base needs a value"),
        ("learner=linucb learner.base=thompson", "only a wrapper has a base"),
        ("learner=restart learner.base=null", "should name a learner"),
        ("learner._target_=shells.Logarithm", "`base` is reserved for a learner; rename"),
        ("learner=endless", "at most 8 wrappers"),
        ("learner.ridge.size=1", "no such setting"),
    ],
)
def test_a_bad_nest_is_refused(grid, words, named):
    with pytest.raises(Refusal, match=named):
        grid.single(words.split())


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("learner.extras={b:8x8}", {"b": "8x8"}),
        ("learner.extras.b.c=false", {"a": 1, "b": {"c": False}}),
        ("learner.extras=[{a:1},{a:2}] learner.extras.b=3", [{"a": 1, "b": 3}, {"a": 2, "b": 3}]),
        ("learner.extras={_target_:os.getcwd}", {"_target_": "os.getcwd"}),
        ("learner.extras.b=${seed} seed=4", {"a": 1, "b": 4}),
    ],
)
def test_a_mapping_reaches_its_class_as_a_plain_one(grid, words, expected):
    extras = learner(grid, f"learner=core {words}").extras
    assert extras == expected and type(extras) is type(expected)


def test_the_config_is_shown_with_its_bases(trs, grid):
    shown = trs("run learner=preset learner.base.base.ridge=3 --cfg job -p learner.base.base").out
    assert "ridge: 3\n" in shown and "exploration: 0.3\n" in shown
