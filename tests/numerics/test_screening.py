import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import Fixed, build
from tests.oracles.bandit import feature_map
from trs_cli import Bandit, Rounds


@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    features=st.sampled_from(["concatenated", "interaction"]),
    scale=st.sampled_from([1e-3, 1, 100]),
    collinear=st.sampled_from([0, 0.999]),
    gap=st.sampled_from([0.3, 1e-7]),
    exploration=st.sampled_from([0, 1e-6, 1]),
)
def test_single_precision_never_picks_a_worse_action(
    seed, features, scale, collinear, gap, exploration
):
    """Rewards that differ by 1e-7 are beyond single precision, and plain to a dense solve."""
    rng = np.random.default_rng(seed)
    normals = rng.standard_normal((270, 4))
    contexts = scale * ((1 - collinear) * normals + collinear * normals[:, :1])
    means = 0.5 + gap * rng.random((200, 3))

    def draw(rounds):
        return Rounds(contexts[rounds], means[rounds], 0 * rounds)

    world = Fixed(Bandit(3, contexts[200:], np.zeros(70, int), draw, features))
    words = f"episodes=200 teacher=none learner=linucb learner.exploration={exploration}"
    trial = build(words, environment=world)
    (played,) = trial.play()
    phi = feature_map(contexts, 3, features == "interaction")
    seen = phi[np.arange(200), played.log.actions[:, 0]]
    inverse, probes = np.linalg.inv(np.eye(phi.shape[-1]) + seen.T @ seen), phi[200:]
    scores = probes @ inverse @ seen.T @ played.log.received[:, 0]
    scores += exploration * np.sqrt((probes @ inverse * probes).sum(axis=-1))
    assert (scores.max(axis=1) - scores[np.arange(70), trial.policy.actions]).max() < 1e-9
