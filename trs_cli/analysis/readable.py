"""Names for the built-in settings and options as a paper would print them, in LaTeX and figures."""

import re
from collections import Counter
from collections.abc import Iterable

READABLE = {
    "accounting=eq. 4": "supremum",  # in the user's paper, eq. 4 is another equation
    # environments
    "linear_bandit": "linear bandit",
    "multi_armed": "multi-armed bandit",
    "random_mdp": "random MDP",
    "river_swim": "RiverSwim",
    "combination_lock": "combination lock",
    "smooth_mdp": "smooth MDP",
    "mdp_file": "MDP file",
    # teachers
    "jun": "Jun et al.",
    "garcelon": "Garcelon et al.",
    # learners
    "linucb": "LinUCB",
    "discounted_linucb": "discounted LinUCB",
    "sliding_window_linucb": "sliding-window LinUCB",
    "weighted_linucb": "weighted LinUCB",
    "restart_linucb": "restarted LinUCB",
    "adaptive_linucb": "adaptive LinUCB",
    "steady_linucb": "steady LinUCB",
    "bandit_over_bandit": "bandit-over-bandit",
    "thompson": "Thompson sampling",
    "ucb": "UCB",
    "cw_oful": "CW-OFUL",
    "exp3": "Exp3",
    "tsallis_inf": "Tsallis-INF",
    "policy_gradient": "policy gradient",
    "f_lsvi": "F-LSVI",
    "lsvi_nonstationary": "non-stationary LSVI",
    "adaptive_lsvi": "adaptive LSVI",
    "steady_lsvi": "steady LSVI",
    "golf": "GOLF",
    "sw_opea": "SW-OPEA",
    "sw_opea_relaxed": "relaxed SW-OPEA",
    "ucbvi": "UCBVI",
    "sb3": "SB3",
    "sarsa": "Sarsa",
    "q_learning": "Q-learning",
    "restart_q_ucb": "RestartQ-UCB",
    "restart_q_ucb_staged": "staged RestartQ-UCB",
}


def headings_of(keys: Iterable[str]) -> dict[str, str]:
    """A heading for each key: "Target seed", or "Teacher noise" if the learner has a noise too."""
    names = {key: key.partition(".")[2] or key for key in keys}
    uses = Counter(names.values())
    words = {key: name if uses[name] == 1 else key for key, name in names.items()}
    return {
        key: " ".join(re.split("[._]+", name)).strip().capitalize() for key, name in words.items()
    }
