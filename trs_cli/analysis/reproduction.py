"""Write a shell script that reproduces stored results in an empty folder. It is never run here."""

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
# Overrides that say where and on which workers the trials run. They change no result.
EXECUTION_OVERRIDE = re.compile(
    r"\+*(output_dir|workers|executor|hydra[./](run|sweep\.|launcher))[\w.]*="
)
BY_SETTINGS, VARIABLE = re.compile(r"output_dir=.*\$\{"), re.compile(r"oc\.env:(\w+)")


@dataclass(frozen=True)
class Reproduction:
    script: str
    notes: list[str]  # what the script cannot supply
    outside: dict[str, str]  # path → text of the files outside the working folder, never written


def reproduction(results: Collection, view: View, sources: bool = False) -> Reproduction:
    """Build the script. With `sources` it writes the plug-ins' files, but not their imports."""
    plugins, embedded = _plugin_files(results), list[str]()
    lines, notes, outside, written, outputs = [], [], {}, dict[str, str](), []
    folders = list(dict.fromkeys(results.folders))
    for number, folder in enumerate(folders, 1):
        output = OUTPUT + (f"_{number}" if len(folders) > 1 else "")
        for record in _in_order(folder):
            if not (words := _words(record)):
                notes.append(f"This is no trs command, and is left out: {record.command}")
                continue
            for path, text in record.files.items():
                if not path.endswith(".yaml"):
                    if not (sources and f"/{path}".endswith(plugins)):
                        continue
                    embedded.append(path)
                if not _is_inside(path):
                    outside[path] = text
                elif written.get(path) != text:
                    lines += _writing(path, text)
                    written[path] = text
            if record.data:
                notes.append(f"First put these data files in place: {', '.join(record.data)}.")
                sums = "".join(f"{digest}  {path}\n" for path, digest in record.data.items())
                lines.append(_here_document("sha256sum --check", sums))
            asked = [word for word in words if not EXECUTION_OVERRIDE.match(word)]
            if named := sorted({*VARIABLE.findall(" ".join([*asked, *record.files.values()]))}):
                notes.append(f"First set these variables of the environment: {', '.join(named)}.")
            if any(BY_SETTINGS.match(word) and not VARIABLE.search(word) for word in words):
                # output_dir depends on the settings, so the command writes several folders.
                output = str(folder.path)
            else:
                words = [*asked, f"output_dir={output}"]
            lines.append(shlex.join(words))
            outputs.append(output)
    if outputs:
        lines.append(shlex.join(["trs", "aggregate", *dict.fromkeys(outputs), *_flags(view)]))
    script = "".join(f"{line}\n" for line in lines)
    notes += [*_about_code(results, sorted(set(embedded))), *_limits(results)]
    return Reproduction(script, list(dict.fromkeys(notes)), outside)


def _plugin_files(results: Collection) -> tuple[str, ...]:
    """The path suffixes by which the plug-ins' own source files are recognised."""
    targets = {v for t in results.traces for k, v in t.config.items() if k.endswith("._target_")}
    return tuple(f"/{file}" for target in targets for file in _files(target.rpartition(".")[0]))


def _files(module: str) -> tuple[str, str]:
    stem = module.replace(".", "/")
    return f"{stem}.py", f"{stem}/__init__.py"


def _about_code(results: Collection, embedded: list[str]) -> Iterator[str]:
    if embedded:
        yield f"This report holds these source files: {', '.join(embedded)}."
    inputs = {key for trace in results.traces for key, value in trace.inputs.items() if value}
    modules = [key.removeprefix("module:") for key in sorted(inputs) if key.startswith("module:")]
    if others := [m for m in modules if not any(path.endswith(_files(m)) for path in embedded)]:
        advice = "" if embedded else " `trs report --sources` includes the plug-ins' own files."
        yield f"First put these modules in place: {', '.join(others)}.{advice}"
    if files := [key.removeprefix("file:") for key in sorted(inputs) if key.startswith("file:")]:
        yield f"The plug-ins also read: {', '.join(files)}."


def _limits(results: Collection) -> Iterator[str]:
    """Yield a note for each reason why the script may not give the same table."""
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
    """The folder's run records, oldest first: a later run may replace an earlier one's trials."""
    records = sorted(folder.records().items(), key=lambda item: item[0].stat().st_mtime_ns)
    return [record for _, record in records if record]


def _words(record: Record) -> list[str]:
    """The recorded command's words, if it is one that stores trials. A record is untrusted text."""
    try:
        words = shlex.split(record.command)
    except ValueError:
        return []
    return words if words[:2] in (["trs", "run"], ["trs", "attack"]) else []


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
