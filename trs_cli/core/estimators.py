"""Making a scikit-learn estimator from its settings. The library is an extra."""

import inspect
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pydoc import locate
from typing import Any

from trs_cli.core.messages import Refusal


def modules(settings: Mapping[str, Any]) -> Iterator[str]:
    """The estimator's modules. A stored trial is run again when they change."""
    if "." in (target := str(settings.get("_target_"))) and find_spec("sklearn"):
        yield from ("sklearn", target.rpartition(".")[0])


def estimator(key: str, settings: Mapping[str, Any], seed: int) -> Any:
    """From the setting `key`, which holds a `_target_` and its parameters."""
    if not find_spec("sklearn"):
        raise Refusal(f"{key} needs the `sklearn` extra: pip install '.[sklearn]'")
    parameters = dict(settings)
    kind: Any = locate(str(name := parameters.pop("_target_", None)))
    if not hasattr(kind, "predict"):
        raise Refusal(
            f"{key}._target_={name}: should name a regressor, such as "
            "sklearn.tree.DecisionTreeRegressor"
        )
    if "random_state" in inspect.signature(kind).parameters:
        parameters.setdefault("random_state", seed)
    try:
        return kind(**parameters)
    except TypeError as error:
        raise Refusal(f"{key}: {error}") from None


def takes_weights(own: Any) -> bool:
    return "sample_weight" in inspect.signature(own.fit).parameters
