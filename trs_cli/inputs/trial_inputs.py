"""What one trial read: its modules' inputs, and the data that its settings name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from trs_cli.core import fingerprint
from trs_cli.inputs import recorder
from trs_cli.inputs.kinds import FILE, FOLDER, UNKNOWN, Inputs

_named: set[Path] = set()  # by the settings of any trial in this process


@contextmanager
def watched(modules: Sequence[str], data: Mapping[str, Path]) -> Iterator[Callable[[], Inputs]]:
    """Record a trial's inputs, and yield a function that returns those so far.

    Data that its settings name always count, since code in C may read them unseen.
    """
    if not (modules or data):
        yield dict
        return
    paths = {key: path.absolute() for key, path in data.items()}
    before = {key: (_stamps(path), fingerprint.of_data(path)) for key, path in paths.items()}
    _named.update(paths.values())

    def inputs() -> Inputs:
        unwritten = {key: path for key, path in paths.items() if not _is_written(path)}
        found = {
            key: value
            for key, value in (recorder.inputs_of(modules) | opened).items()
            if not key.startswith((FILE, FOLDER)) or _counts(key, value, key in opened, unwritten)
        }
        for key, path in unwritten.items():
            stamps, value = before[key]
            found[key] = value if _stamps(path) == stamps else UNKNOWN
        return dict(sorted(found.items()))

    with recorder.recording() as opened:
        yield inputs


def _counts(key: str, value: str, by_this_trial: bool, data: Mapping[str, Path]) -> bool:
    """Whether a path is an input of its own: not named data, nor the trial's log or scratch."""
    path = Path(key.partition(":")[2]).expanduser().absolute()
    if any(map(path.is_relative_to, data.values() if by_this_trial else _named)):
        return False
    was_read = key.startswith(FILE) and value and path.is_file()
    return bool(was_read) or not _is_written(path)


def _is_written(path: Path) -> bool:
    return any(other.is_relative_to(path) for other in recorder.written)


def _stamps(path: Path) -> list[object]:
    return list(map(fingerprint.stamp, fingerprint.files(path)))
