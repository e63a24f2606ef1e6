"""A shell script that makes some results again in an empty folder. Nothing here runs it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from trs_cli.analysis.view import View
from trs_cli.core.messages import counted
from trs_cli.store.collection import Collection
from trs_cli.store.folder import Folder, Record

OUTPUT = "outputs/reproduced"
# Where and by whom the trials are run, which changes no result.
PLACING = re.compile(r"\+*(output_dir|workers|executor|hydra[./](run|sweep\.|launcher))[\w.]*=")


@dataclass(frozen=True)
class Reproduction:
    script: str
    notes: list[str]  # what the script cannot supply
    outside: dict[str, str]  # by path, the text of files that it must not write


def reproduction(results: Collection, view: View) -> Reproduction:
    lines, notes, outside, written, outputs = [], [], {}, dict[str, str](), []
    folders = list(dict.fromkeys(results.folders))
    for number, folder in enumerate(folders, 1):
        output = OUTPUT + f"_{number}" * (len(folders) > 1)
        for record in _in_order(folder):
            if not (words := _words(record)):
                notes.append(f"This is no trs command, and is left out: {record.command}")
                continue
            for path, text in record.files.items():
                if not _is_inside(path):
                    outside[path] = text
                elif written.get(path) != text:
                    lines += _writing(path, text)
                    written[path] = text
            if record.data:
                notes.append(f"First put these data files in place: {', '.join(record.data)}.")
                sums = "".join(f"{digest}  {path}\n" for path, digest in record.data.items())
                lines.append(_here_document("sha256sum --check", sums))
            if any(word.startswith("output_dir=") and "${" in word for word in words):
                output = str(folder.path)  # one of several, which only the command can tell apart
            else:
                words = [*(w for w in words if not PLACING.match(w)), f"output_dir={output}"]
            lines.append(shlex.join(words))
            outputs.append(output)
    if outputs:
        lines.append(shlex.join(["trs", "aggregate", *dict.fromkeys(outputs), *_flags(view)]))
    script = "".join(f"{line}\n" for line in lines)
    return Reproduction(script, list(dict.fromkeys([*notes, *_limits(results)])), outside)


def _limits(results: Collection) -> Iterator[str]:
    recorded = {trial for record in results.records for trial in record.trials}
    if count := sum(trace.id not in recorded for trace in results.traces):
        yield f"No command is on record for {counted(count, 'trial')}; the script leaves them out."
    if count := sum(trace.format == 1 for trace in results.traces):
        yield (
            f"Release 1.0.0 stored {counted(count, 'trial')} here, and kept no sweep file, plug-in "
            "or hash of data: supply any that its commands name. Results that were corrected "
            "since will differ."
        )
    if any(key.endswith("._source_") for key in View().keys(results.traces)):
        yield "Code or data changed between runs, and the script may lack the older version."
    if results.gaps:
        yield "The script also runs the trials that are missing here, so its table will differ."


def _in_order(folder: Folder) -> list[Record]:
    """As they were run: a later command may have replaced an earlier one's trials."""
    records = sorted(folder.records().items(), key=lambda item: item[0].stat().st_mtime_ns)
    return [record for _, record in records if record]


def _words(record: Record) -> list[str]:
    """A record is anyone's text. Quoted again word by word, it can only be one `trs run`."""
    try:
        words = shlex.split(record.command)
    except ValueError:
        return []
    return words if words[:2] == ["trs", "run"] else []


def _is_inside(path: str) -> bool:
    return not PurePosixPath(path).is_absolute() and ".." not in PurePosixPath(path).parts


def _writing(path: str, text: str) -> list[str]:
    parent = PurePosixPath(path).parent
    making = [f"mkdir -p -- {shlex.quote(str(parent))}"] if parent.parts else []
    return [*making, _here_document(f"cat > {shlex.quote(path)}", text) + "\n"]


def _here_document(command: str, text: str) -> str:
    end = "END"
    while end in text:
        end += "_"
    text = text.removesuffix("\n")
    return f"{command} <<'{end}'\n{text}\n{end}"


def _flags(view: View) -> Iterator[str]:
    yield from (f"--by={key}" for key in view.by)
    yield from (f"--pool={key}" for key in view.pool)
    yield from (f"--where={key}={value}" for key, value in view.where)
    yield from (f"--metrics={metric}" for metric in view.metrics)
    if view.statistic != "mean":
        yield f"--statistic={view.statistic}"
    yield from (f"--label={name}={label}" for name, label in view.labels.items())
