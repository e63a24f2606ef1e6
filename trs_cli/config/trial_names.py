"""Which settings of a built-in class always count toward a trial's name.

Any other counts only where it differs from its default, so a new setting renames no stored trial.
This table never changes.
"""

from typing import Any

_MDP = "horizon discount gradual target target_seed target_segments target_drift"
_PARAMETERS = {
    "LinearBandit": "context_dim actions features link covariance weight_scale noise segments "
    "drift gradual probes target_seed target_segments target_drift",
    "Table": "path label rewards columns categorical time target_column scaling missing encoding "
    "separator decimal time_format features shuffle repeat probes target target_seed",
    "CombinationLock": f"{_MDP} segments drift success",
    "MDPFile": f"{_MDP} path",
    "RandomMDP": f"{_MDP} segments drift states actions start concentration rank",
    "RiverSwim": f"{_MDP} segments drift states",
    "MarginTeacher": "margin",
    "BanditOverBandit": "ridge exploration",
    "LinUCB": "ridge exploration discount window period",
    "Thompson": "ridge exploration discount",
    "WeightedLinUCB": "ridge discount exploration noise weight_bound feature_bound "
    "failure_probability",
    "LSVI": "function_class class_size radius sampling oversampling epoch variation_weight",
    "SWOPEA": "radius window variation_weight class_size",
    "RelaxedSWOPEA": "radius window variation_weight function_class",
    "RestartQUCB": "epoch exploration",
}


def always_counts(factory: Any, parameter: str) -> bool:
    return parameter in _PARAMETERS.get(factory.__name__, "").split()
