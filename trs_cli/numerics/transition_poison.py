"""The least change of the rivals' transitions, and perhaps their rewards, that buys a margin.

The target's own rows and rewards stay, so its values V stay too. Moving a chance f from the next
state i to j then widens that rival's gap by γ·f·(V(i) − V(j)), which is linear.
"""

import numpy as np
from scipy import sparse

from trs_cli.core.arrays import Flags, Floats
from trs_cli.numerics.gaps import TargetedMDP
from trs_cli.numerics.programs import Program, check_entries, members

SLACK = 1e-7  # each stage leaves the next some room


def poison_rivals(
    lesson: TargetedMDP, margin: float, allowance: float, rewards_too: bool
) -> TargetedMDP:
    """With rewards there is one margin, at every step. Without, the last step is out of reach, and
    no rival depends on another: each gets as much of the margin as it can.
    """
    best, steps = lesson.plan(), len(lesson.rewards)
    gaps = lesson.gaps(best, best)[: None if rewards_too else -1]
    h, s, a = np.nonzero(gaps < margin)  # the other gaps need no help, and get no worse
    if not len(h):
        return lesson
    cells, rival = np.unique(np.column_stack([h % steps, s, a]), axis=0, return_inverse=True)
    rival, count = rival.ravel(), len(cells)
    cell = tuple(cells.T)
    transitions = np.broadcast_to(lesson.transitions, (steps, *lesson.transitions.shape[1:]))
    chances, values = transitions[cell], lesson.discount * best.values[1:]

    # A flow leaves one of a rival's next states, a source, for one of the worst states.
    owner, origin = np.nonzero(chances)
    worst = [_worst_states(values[step::steps]) for step in range(steps)]
    source, end = np.nonzero(np.array(worst)[cells[owner, 0]])
    check_entries(len(source) * lesson.horizon // steps)
    of_flow, of_gap = members(owner[source], count), members(rival, count)
    gain = (of_gap @ of_flow.T).tocoo()
    gain.data = values[h[gain.row], origin[source[gain.col]]] - values[h[gain.row], end[gain.col]]

    # The unknowns: flows, drops in reward, the costs of rewards and of transitions, and margins.
    margins = np.ones((len(h), 1)) if rewards_too else of_gap
    each, one = np.ones((count, 1)), np.ones((1, 1))
    blocks = [
        [gain, of_gap, None, None, -margins],  # the gaps reach the margin
        [-members(source, len(owner)).T, None, None, None, None],  # no chance falls below 0
        [None, -sparse.identity(count), each, None, None],
        [-2 * of_flow.T, None, None, each, None],  # a flow changes two chances
        [None, None, -one, -one, None],
    ]
    rows = sparse.bmat([[b if b is None else sparse.coo_matrix(b) for b in r] for r in blocks])
    floors = [-gaps[h, s, a], -chances[owner, origin], np.zeros(2 * count), [-allowance]]
    sizes = [len(source), count, 2, margins.shape[1]]
    part = np.repeat(np.arange(4), sizes)
    lower, upper = np.where(part == 3, -lesson.horizon, 0.0), np.array([1, 0, 2, margin])[part]
    upper[part == 1] = rewards_too * lesson.rewards[cell]
    program = Program(rows, np.concatenate(floors), lower, upper.astype(float))
    afforded = program.vertex(-1.0 * (part == 3))[part == 3]
    program.lower[part == 3] = program.upper[part == 3] = afforded - SLACK
    program.floors[-1] = -program.vertex(1.0 * (part == 2))[part == 2].sum() - SLACK
    z = program.cheapest(np.zeros(len(part))).round(9)

    flows, drops = z[part == 0], np.minimum(z[part == 1], lesson.rewards[cell])
    moved = chances.copy()
    np.add.at(moved, (owner[source], origin[source]), -flows)
    np.add.at(moved, (owner[source], end), flows)
    moved = moved.clip(0) / moved.clip(0).sum(axis=1, keepdims=True)
    # The solver keeps the allowance to its tolerance; the ledger is stricter.
    share = allowance / max(allowance, drops.max() + abs(moved - chances).sum(axis=1).max())
    transitions, rewards = transitions.copy(), lesson.rewards.copy()
    transitions[cell] += share * (moved - chances)
    rewards[cell] -= share * drops
    return lesson.paying(rewards).moving(transitions)


def _worst_states(values: Floats) -> Flags:
    """Flags [S] for the states that no other undercuts at all these steps; the first of equals."""
    columns, kept = values.T.round(12), np.zeros(values.shape[1], bool)
    for state in np.lexsort(columns.T):  # whatever undercuts a state comes before it
        kept[state] = not (columns[kept] <= columns[state]).all(axis=1).any()
    return kept
