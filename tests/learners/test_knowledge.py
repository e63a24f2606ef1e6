"""What Feng et al.'s learners are given beforehand gives nothing else away, and is said."""

import numpy as np
import pytest

from tests.helpers import Recorded, measured, run
from tests.oracles.mdp import best_value

MDP = "environment=random_mdp environment.start=uniform"


@pytest.mark.parametrize("learner", ["sw_opea", "golf", "f_lsvi learner.function_class=finite"])
def test_a_taught_finite_class_does_not_know_the_target_before_any_sample(learner):
    words = f"{MDP} learner={learner} teacher=canonical teacher.budget=3 episodes=150"
    mismatch = np.mean([run(f"{words} seed={seed}")["mismatch"] for seed in range(4)], axis=0)
    assert mismatch[0] > 0.5 and mismatch[-30:].mean() < 0.2


def test_the_class_holds_the_best_value_of_the_poisoned_model():
    small = "environment.states=2 environment.actions=2 environment.horizon=2"
    own = Recorded(f"{MDP} {small} episodes=1 environment.segments=1 learner=golf teacher=push")
    best = best_value(*own.models[0], own.task.initial, 2)
    assert np.abs(own.state.pool.optimism - best).min() < 1e-12


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("learner=sw_opea teacher=push", "holds Q* of every poisoned segment"),
        ("learner=sw_opea teacher=random", "need not hold the true Q*"),
        ("learner=sw_opea environment.gradual=true", "need not hold the true Q*"),
        ("learner=sw_opea learner.window=theory", "true rate of drift"),
        ("learner=sw_opea_relaxed learner.window=theory", "true rate of drift"),
        ("learner.epoch=theory", "true rate of drift"),
        ("learner=restart learner.base.function_class=linear", "one for each pair"),
        ("learner.variation_weight=0.1", "told the local variation"),
    ],
)
def test_the_caveat_is_true(words, said):
    assert said in measured(f"{MDP} episodes=10 {words}")[1]["caveat"]


@pytest.mark.parametrize("segments", [1, 5, 20, 32])
def test_a_finite_class_is_the_same_whichever_of_its_targets_is_real(segments):
    """So a learner that ignores all data is at chance: a mismatch of 4/3."""
    words = f"environment=random_mdp environment.segments={segments} episodes=64 learner=golf"
    words += " learner.radius=inf teacher=push teacher.budget=1"
    targets = [[(action + shift) % 3 for action in (0, 2, 1, 1, 0)] for shift in range(3)]
    trials = [f"{words} environment.target={target}".replace(", ", ",") for target in targets]
    first, *others = (np.sort(Recorded(trial).state.pool.q, axis=1) for trial in trials)
    assert all(np.array_equal(first, other) for other in others)
    mismatches = [run(f"{words} seed={seed}")["mismatch"].mean() for seed in range(24)]
    assert np.mean(mismatches) == pytest.approx(4 / 3, abs=0.2)
