import zipfile

import numpy as np
import pytest

from tests.helpers import assert_close, build, measured, run
from tests.oracles.mdp import value
from trs_cli import Refusal
from trs_cli.numerics import normals
from trs_cli.numerics.planning import optimal_q
from trs_cli.worlds.drifting_mdp import DriftingMDP
from trs_cli.worlds.random_mdp import RandomMDP


def world(words):
    return build(words).dynamics.world


def test_the_lock_has_its_known_values():
    lock = world("environment=combination_lock seed=3")
    assert optimal_q(lock.models, 5, 1.0)[:, 0, 0].max(-1) == pytest.approx(0.913434, abs=1e-6)
    uniform = value(*lock.models.part(1), lock.initial, np.full((5, 10, 2), 0.5))
    assert uniform == pytest.approx(0.113395, abs=1e-6)
    assert lock.rewards[0].argmax() != lock.rewards[1].argmax()


def test_the_best_way_in_the_river_is_upstream():
    river = world("environment=river_swim")
    assert optimal_q(river.models, 20, 1.0)[0, 0].argmax(axis=-1).tolist() == [1] * 6


def test_later_rivers_draw_their_headway_and_prize():
    river = world("environment=river_swim environment.segments=100 environment.drift=1")
    headways, prizes = river.transitions[1:, 2, :, 3].max(1), river.rewards[1:, -1].max(1)
    assert [headways.min(), headways.max()] == pytest.approx([0.2, 0.6], abs=0.03)
    assert [prizes.min(), prizes.max()] == pytest.approx([0.5, 1.0], abs=0.03)


def test_drift_blends_each_segment_with_a_fresh_draw():
    fresh, blended = (world(f"environment=random_mdp environment.drift={d}") for d in (1, 0.25))
    expected = 0.75 * blended.transitions[:-1] + 0.25 * fresh.transitions[1:]
    np.testing.assert_allclose(blended.transitions[1:], expected)


def test_the_low_rank_variant_is_linear_in_its_features():
    mdp = world("environment=random_mdp environment.rank=2")
    columns = [mdp.features, *mdp.transitions, *mdp.rewards[..., None]]
    assert np.linalg.matrix_rank(np.concatenate(columns, axis=-1).reshape(15, -1)) == 2


def test_a_given_target_moves_as_often_as_asked():
    targets = world(
        "environment=random_mdp environment.target=[2,0,1,1,0] environment.target_segments=400 "
        "environment.target_drift=0.2"
    ).target
    assert targets[0].tolist() == [2, 0, 1, 1, 0]
    assert (targets[1:] != targets[:-1]).mean() == pytest.approx(0.2, abs=0.03)


def test_contexts_have_the_given_covariance():
    bandit = world("environment.context_dim=2 environment.covariance=[[2,1],[1,3]]")
    contexts = bandit.draw(np.arange(50_000)).contexts
    np.testing.assert_allclose(np.cov(contexts.T), [[2, 1], [1, 3]], atol=0.05)


def test_shared_normals_are_those_that_a_long_trial_would_draw(monkeypatch):
    shared = run("episodes=300", block_size=70)["regret"]
    monkeypatch.setattr(normals, "MOST_SHARED", 0)
    np.testing.assert_array_equal(run("episodes=300", block_size=70)["regret"], shared)


def saved(folder, **changes):
    mdp = world("environment=random_mdp")
    arrays = {name: getattr(mdp, name) for name in ("transitions", "rewards", "initial", "target")}
    arrays = {name: array for name, array in (arrays | changes).items() if array is not None}
    np.savez(folder / "world.npz", **arrays)
    return f"environment=mdp_file environment.path={folder / 'world.npz'} episodes=100"


def test_a_file_gives_the_results_of_the_mdp_that_it_holds(tmp_path):
    expected = run("environment=random_mdp episodes=100")["regret"]
    np.testing.assert_allclose(run(saved(tmp_path))["regret"], expected)


def test_a_file_may_hold_a_model_and_a_target_for_each_step_and_features(tmp_path):
    words = "environment=random_mdp environment.stepwise=true environment.rank=2"
    target = np.random.default_rng(0).integers(-1, 3, (5, 5))
    mdp, listed = world(words), str(target.tolist()).replace(" ", "")
    arrays = mdp.models._asdict() | {"features": mdp.features, "step_target": target}
    linear = "learner.function_class=linear"
    found, findings = measured(f"{saved(tmp_path, **arrays, target=None)} {linear}")
    assert_close(found, run(f"{words} environment.target={listed} episodes=100 {linear}"))
    assert not findings["caveat"] and not findings["notes"]


def test_moving_targets_in_a_file_are_taken_as_written_and_a_note_says_so(tmp_path):
    target = np.random.default_rng(0).integers(-1, 3, (5, 5))
    trial = build(saved(tmp_path, target=target, feature=target))
    assert trial.dynamics.world.target.tolist() == target.tolist()
    unread, moving = trial.findings()["notes"]
    assert "feature is not read" in unread
    assert "read as 5 moving targets" in moving and "step_target" in moving


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"rewards": (1, 4, 2, 4)}, "rewards .* as if it depended on the next state"),
        ({"rewards": (1, 3, 4, 2)}, "rewards holds 3 steps, but the horizon is 5"),
        ({"transitions": (1, 2, 4, 4, 4)}, r"transitions has shape .*, not \[1, H, 4, 2, 4\]"),
        ({"transitions": (1, 1000, 200, 1000)}, r"transitions\[1, 1000, 200, 1000\] and the other"),
        ({"features": (9000, 9000)}, "features has shape"),
        ({"transitions": (9 * 10**7,), "features": (9 * 10**7,)}, "the limit is 100,000,000"),
    ],
)
def test_a_file_is_refused_by_its_headers_alone(tmp_path, shapes, message):
    usual = {"transitions": (1, 4, 2, 4), "rewards": (1, 4, 2), "initial": (4,), "target": (4,)}
    with zipfile.ZipFile(tmp_path / "world.npz", "w") as archive:
        for name, shape in (usual | shapes).items():
            with archive.open(f"{name}.npy", "w") as member:
                header = {"descr": "<f8", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(Refusal, match=message):
        build(f"environment=mdp_file environment.path={tmp_path}/world.npz")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("random_mdp", "states=300 actions=1000 horizon=1000", "horizon=1000 steps"),
        ("smooth_mdp", "states=300 actions=1000 horizon=1000", "horizon=1000 steps"),
        ("random_mdp", "states=300 actions=1000 target=[0]", "each of 300 states"),
        ("random_mdp", "states=300 actions=1000 target_segments=999", "999 targets"),
        ("random_mdp", "states=300 actions=1000 rank=512", "512 parts"),
    ],
)
def test_what_is_too_large_is_refused_before_it_is_drawn(monkeypatch, name, settings, message):
    monkeypatch.delattr(DriftingMDP, "_blend")
    monkeypatch.delattr(RandomMDP, "_simplex")
    words = " ".join(f"environment.{each}" for each in ["segments=1", *settings.split()])
    with pytest.raises(Refusal, match=message):
        build(f"environment={name} {words}")


@pytest.mark.parametrize(
    ("name", "settings", "learner", "message"),
    [
        ("random_mdp", "states=300 actions=99", "f_lsvi learner.function_class=linear", "linear"),
        ("smooth_mdp", "states=300 actions=99", "f_lsvi learner.function_class=kernel", "kernel"),
        ("river_swim", "states=1000 horizon=1000", "sw_opea learner.class_size=99", "class_size"),
        ("combination_lock", "horizon=500", "detect learner.base=ucbvi", "change test"),
    ],
)
def test_a_learner_that_is_too_large_for_the_world_is_refused(name, settings, learner, message):
    words = " ".join(f"environment.{each}" for each in ["segments=1", *settings.split()])
    with pytest.raises(Refusal, match=message):
        build(f"environment={name} {words} learner={learner}")
