"""`agents/memory/intake/`: provisional signals and the verdicts on them, append-only."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memhtml.mining.model import SCHEMAS, signal_id
from memhtml.mining.project import Project
from memhtml.mining.textfiles import BrokenFileError, Issue, TextFile, read_text

VERDICTS = "reviews"
"""The stem of the file that records promotions and dismissals."""


class Signal(NamedTuple):
    id: str
    tag: str
    key: str
    observation: str
    ts: str
    file: str
    line: int
    fields: dict[str, Any]
    """The line as it stands, in either shape."""

    @property
    def schema(self) -> str:
        tags = self.fields.get("tags")
        named = [self.tag, *tags] if isinstance(tags, list) and self.tag in SCHEMAS else [self.tag]
        return next((schema for tag, schema in SCHEMAS.items() if tag in named), self.tag)


class Intake(NamedTuple):
    signals: list[Signal]
    archived: list[Signal]
    verdicts: dict[str, dict[str, Any]]
    """By the id of the signal that each supersedes."""
    issues: list[Issue]


def read_intake(project: Project) -> Intake:
    intake, folder = Intake([], [], {}, []), project.intake_folder
    for pattern, signals in (("*.jsonl", intake.signals), (".archive/*.jsonl", intake.archived)):
        for file in sorted(folder.glob(pattern)):
            for name, number, fields in _objects(project, file, intake.issues):
                if fields.get("type") == "supersede":
                    intake.verdicts[str(fields.get("supersedes"))] = fields
                else:
                    signals.append(_signal(fields, name, number))
    return intake


def signal_line(
    ts: str, tag: str, key: str, observation: str, source: str, session_id: str
) -> dict[str, Any]:
    fields = {"ts": ts, "type": tag, "key": key, "observation": observation, "source": source}
    return fields | {"session_id": session_id, "tags": [tag]}


def appended(project: Project, stem: str, lines: Iterable[dict[str, Any]]) -> TextFile:
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return read_text(project, project.intake_folder / f"{stem}.jsonl").inserting(text)


def _objects(
    project: Project, path: Path, issues: list[Issue]
) -> Iterator[tuple[str, int, dict[str, Any]]]:
    try:
        file = read_text(project, path)
    except BrokenFileError as error:
        issues.append(error.issue)
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", file.text), 1):
        # Files that were joined have a byte-order mark in the middle.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            yield file.name, number, fields
        else:
            issues.append(Issue(file.name, number, "not a JSON object"))


def _signal(fields: dict[str, Any], file: str, line: int) -> Signal:
    def text(name: str, other_shapes_name: str = "") -> str:
        value = fields.get(name) or fields.get(other_shapes_name)
        return value.strip() if isinstance(value, str) else ""

    content = (text("type", "entry_type"), text("key", "path"), text("observation", "body"))
    return Signal(text("id") or signal_id(*content), *content, text("ts"), file, line, fields)
