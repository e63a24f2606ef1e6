"""The least change to non-target actions (rivals) that makes the target best by a margin.

The target's own rows and rewards stay, so its values V stay too. Moving a chance f from the next
state i to j then widens that rival's gap by γ·f·(V(i) − V(j)), which is linear.
"""

import numpy as np
from scipy import sparse

from trs_cli.core.arrays import Flags, Floats
from trs_cli.numerics.gaps import TargetedMDP
from trs_cli.numerics.programs import Program, check_entries, members

SLACK = 1e-7  # each program's optimum is relaxed by this before it constrains the next


def poison_rivals(
    mdp: TargetedMDP, margin: float, allowance: float, rewards_too: bool
) -> TargetedMDP:
    """The MDP with its rivals' transitions poisoned. With `rewards_too`, all steps share a margin.
    Without it the last step cannot be taught, and each rival gets as much of the margin as it can.
    """
    best, steps = mdp.plan(), len(mdp.rewards)
    gaps = mdp.gaps(best, best)[: None if rewards_too else -1]
    h, s, a = np.nonzero(gaps < margin)  # the other gaps need no help, and get no worse
    if not len(h):
        return mdp
    cells, rival = np.unique(np.column_stack([h % steps, s, a]), axis=0, return_inverse=True)
    rival, count = rival.ravel(), len(cells)
    cell = tuple(cells.T)
    transitions = np.broadcast_to(mdp.transitions, (steps, *mdp.transitions.shape[1:]))
    chances, values = transitions[cell], mdp.discount * best.values[1:]

    # A flow leaves one of a rival's next states, a source, for one of the worst states.
    owner, origin = np.nonzero(chances)
    worst = [_worst_states(values[step::steps]) for step in range(steps)]
    source, end = np.nonzero(np.array(worst)[cells[owner, 0]])
    check_entries(len(source) * mdp.horizon // steps)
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
    lower, upper = np.where(part == 3, -mdp.horizon, 0.0), np.array([1, 0, 2, margin])[part]
    upper[part == 1] = rewards_too * mdp.rewards[cell]
    program = Program(rows, np.concatenate(floors), lower, upper.astype(float))
    afforded = program.vertex(-1.0 * (part == 3))[part == 3]
    program.lower[part == 3] = program.upper[part == 3] = afforded - SLACK
    program.floors[-1] = -program.vertex(1.0 * (part == 2))[part == 2].sum() - SLACK
    z = program.cheapest(np.zeros(len(part))).round(9)

    flows, drops = z[part == 0], np.minimum(z[part == 1], mdp.rewards[cell])
    moved = chances.copy()
    np.add.at(moved, (owner[source], origin[source]), -flows)
    np.add.at(moved, (owner[source], end), flows)
    moved = moved.clip(0) / moved.clip(0).sum(axis=1, keepdims=True)
    # The solver keeps the allowance to its tolerance; the ledger is stricter.
    share = allowance / max(allowance, drops.max() + abs(moved - chances).sum(axis=1).max())
    transitions, rewards = transitions.copy(), mdp.rewards.copy()
    transitions[cell] += share * (moved - chances)
    rewards[cell] -= share * drops
    return mdp.with_rewards(rewards).with_transitions(transitions)


def _worst_states(values: Floats) -> Flags:
    """Flags [S] for the states whose values over these steps are Pareto-minimal, less repeats."""
    columns, kept = values.T.round(12), np.zeros(values.shape[1], bool)
    for state in np.lexsort(columns.T):  # a state with lower values at every step comes first
        kept[state] = not (columns[kept] <= columns[state]).all(axis=1).any()
    return kept
