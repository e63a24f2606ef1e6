"""Playing a Gymnasium task, to see that it does what its table says."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from trs_cli.api import Floats
from trs_cli.core.messages import Refusal

TRIAL_STEPS = 5_000
SURPRISE = 25  # nats; by Chernoff's bound, a right chance gives such a count once in 10¹⁰ times
_PARTIAL = "so its table is not its whole dynamics"

Pair = tuple[int, int]  # (s, a)


class Outcome(NamedTuple):
    successor: int
    reward: float
    over: bool


Chances = dict[Pair, dict[Outcome, float]]


def check_agreement(
    env: Any, table_now: Callable[[], Floats], table: Floats, initial: Floats, horizon: int
) -> None:
    """Refuse a task whose play contradicts its table of rows (s, a, chance, s′, reward, done)."""
    if getattr(env.unwrapped, "fickle_passenger", False):  # too rare for a random walk to meet
        raise Refusal(f"a fickle_passenger changes destination outside the table P, {_PARTIAL}")
    chances = defaultdict[Pair, dict[Outcome, float]](lambda: defaultdict(float))
    risks = np.zeros((len(initial), env.action_space.n))  # the chance that the episode ends
    for s, a, chance, successor, reward, over in table.tolist():
        chances[int(s), int(a)][Outcome(int(successor), reward, bool(over))] += chance
        risks[int(s), int(a)] += chance * over
    # Every other episode takes the safest actions, so that it lasts until any time limit.
    policies = [range(risks.shape[1])] * len(risks), [np.flatnonzero(r == r.min()) for r in risks]

    starts, moves = Counter[int](), defaultdict[Pair, Counter[Outcome]](Counter)
    rng, steps = np.random.default_rng(0).spawn(1)[0], 0  # the task draws from seed 0 itself
    while steps < TRIAL_STEPS:
        episode = starts.total()
        starts[state := reset(env, None if episode else 0)] += 1
        if not (0 <= state < len(initial) and initial[state]):
            raise Refusal(f"starts in state {state}, which initial_state_distrib gives no chance")
        if episode.bit_count() <= 1 and not np.array_equal(table_now(), table):  # at powers of 2
            raise Refusal("changes its table P as it is played; list environment.options to drift")
        for h in range(1, min(horizon, TRIAL_STEPS) + 1):
            choices = policies[episode % 2][state]
            pair = state, int(choices[int(rng.random() * len(choices))])
            outcome, cut = _step(env, pair, chances[pair])
            moves[pair][outcome] += 1
            state, steps = outcome.successor, steps + 1
            if outcome.over or h == env.spec.max_episode_steps:
                break
            if cut and h < horizon:
                raise Refusal(
                    f"truncates an episode after {h} steps, which is not its stated time limit; "
                    f"if it always does, set environment.options.max_episode_steps={h}"
                )

    for event, chance, hits, tries in _tallies(starts, moves, chances, initial):
        expected = tries * min(chance, 1.0)
        if rel_entr(hits, expected) + rel_entr(tries - hits, tries - expected) > SURPRISE:
            raise Refusal(
                f"{event} in {hits:,} of {tries:,} tries, but its table gives that a chance of "
                f"{chance:.3g}; reset and step should draw as the table says"
            )


def reset(env: Any, seed: int | None) -> int:
    try:
        state, _ = env.reset(seed=seed)
        return int(state)
    except Exception as error:
        raise _misfit("reset(seed, options) should return (state, info)", error) from None


def _step(env: Any, pair: Pair, listed: dict[Outcome, float]) -> tuple[Outcome, bool]:
    """Take a step. Returns the listed outcome that matches it, and whether it was truncated."""
    try:
        successor, reward, over, cut, _ = env.step(pair[1])
        successor, reward = int(successor), float(reward)
    except Exception as error:
        wanted = "step should return (state, reward, terminated, truncated, info)"
        raise _misfit(wanted, error) from None
    for outcome in listed:
        same = (outcome.successor, outcome.over) == (successor, over)
        if same and math.isclose(outcome.reward, reward, rel_tol=1e-6, abs_tol=1e-9):
            return outcome, cut
    raise Refusal(
        f"action {pair[1]} led from state {pair[0]} to {successor} and paid {reward:g}, "
        f"which P does not list, {_PARTIAL}"
    )


def _misfit(wanted: str, error: Exception) -> Refusal:
    return Refusal(f"its {wanted}, and fails with {shorten(repr(error), 120)}")


def _tallies(
    starts: Counter[int], moves: dict[Pair, Counter[Outcome]], chances: Chances, initial: Floats
) -> Iterator[tuple[str, float, int, int]]:
    """Events, each with its chance, how often it came and how often it could have.

    A large task meets each (s, a) seldom, so outcomes that are listed alike are also pooled.
    """
    for state in np.flatnonzero(initial).tolist():
        yield f"it started in state {state}", initial[state], starts[state], starts.total()
    pooled = defaultdict[tuple[int, float], Any](lambda: np.zeros(2, int))
    for (s, a), counts in moves.items():
        for place, (outcome, chance) in enumerate(chances[s, a].items()):
            event = f"action {a} led from state {s} to {outcome.successor}"
            yield f"{event} and paid {outcome.reward:g}", chance, counts[outcome], counts.total()
            pooled[place, chance] += counts[outcome], counts.total()
    for (place, chance), (hits, tries) in pooled.items():
        yield f"the outcome P[s][a][{place}] came", chance, hits, tries
