"""The error message for a key that none of the chosen options accepts."""

from trs_cli.config.options import ROOT_KEYS
from trs_cli.core.messages import Refusal, suggestion


def unknown_key(key: str, known: set[str], origin: str = "") -> Refusal:
    """Return a refusal that suggests the same name in another group, or a similar key."""
    group, dot, name = key.rpartition(".")
    if not dot and name == "experiment":
        return Refusal(f"{key}{origin}: there is no folder conf/experiment with your files")
    offered = sorted(k for k in known if not k.endswith((".**", "._target_", "._search_", ".name")))
    if namesakes := [k for k in offered if k.rpartition(".")[2] == name]:
        return Refusal(f"{key}{origin}: no such setting; did you mean {' or '.join(namesakes)}?")
    if "learner.base" not in known and key.startswith("learner.base"):
        return Refusal(f"{key}{origin}: only a wrapper has a base, such as learner=restart")
    near = [k for k in offered if k.startswith(group + dot)] if dot else list(ROOT_KEYS)
    return Refusal(f"{key}{origin}: no such setting; {suggestion(key, near or offered)}")
