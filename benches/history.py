"""Makes sessions that edit files and run commands, and the repository that has their commits."""

import json
import os
import random
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from synthetic import Writer

START = datetime(2025, 1, 1, tzinfo=UTC)
_PROJECTS, _LINES = 20, 2000
_BETWEEN_SESSIONS = timedelta(minutes=25)

Call = tuple[str, object]
"""A tool's name and its input."""


def make_history(projects: Path, top: Path, sessions: int, *, exchanges: int = 1) -> None:
    """A twentieth of the sessions run in the repository `top`, and a tenth of those edit `cart.py`.

    Half of the commits are run by their session, and a person commits the others' edits.
    """
    writer, chance = Writer(), random.Random(0)
    lines = [writer.text(8) for _ in range(_LINES)]
    stream = [_commit(START, "Start", {"cart.py": "\n".join(lines)})]
    for number in range(sessions):
        cwd = top.with_name(f"app{number % _PROJECTS}")
        at, subject = START + (number + 1) * _BETWEEN_SESSIONS, writer.text(6)
        files = {f"src/{writer.text(1)}.py": writer.text(50) for _ in range(4)}
        if cwd == top and chance.random() < 0.1:
            start = chance.randrange(_LINES - 20)
            lines[start : start + 20] = (writer.text(8) for _ in range(20))
            files["cart.py"] = "\n".join(lines)
        calls = [("Edit", {"file_path": f"{cwd}/{name}"}) for name in files for _ in range(3)]
        calls += [("Bash", {"command": f"pytest -k {writer.text(1)}"}) for _ in range(10)]
        runs_commit = chance.random() < 0.5
        calls += [("Bash", {"command": f"git commit -qam '{subject}'"})] * runs_commit
        path = projects / re.sub(r"\W", "-", str(cwd)) / f"{writer.uuid()}.jsonl"
        write_session(path, writer, cwd=cwd, at=at, calls=calls, exchanges=exchanges)
        if cwd == top:
            stream.append(_commit(at + timedelta(minutes=0 if runs_commit else 9), subject, files))
    env = {"PATH": os.environ["PATH"], "HOME": str(top.parent)}
    subprocess.run(["git", "init", "-qb", "main", top], env=env, check=True)
    for command, feed in (
        (["fast-import", "--quiet"], b"".join(stream)),
        (["reset", "-q", "--hard"], b""),
    ):
        subprocess.run(["git", *command], input=feed, cwd=top, env=env, check=True)


def write_session(
    path: Path, writer: Writer, *, cwd: Path, at: datetime, calls: list[Call], exchanges: int
) -> None:
    """Spreads the calls over so many exchanges."""
    messages: list[tuple[str, object]] = []
    for exchange in range(exchanges):
        messages.append(("user", writer.prompt()))
        start, end = (len(calls) * part // exchanges for part in (exchange, exchange + 1))
        for tool, arguments in calls[start:end]:
            call = writer.uuid()
            messages += [
                ("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]),
                ("user", [{"type": "tool_result", "tool_use_id": call, "content": "ok"}]),
            ]
        messages.append(("assistant", writer.text(90)))
    envelope = {"sessionId": path.stem, "cwd": str(cwd), "timestamp": at.isoformat()}
    records = (
        envelope | {"type": role, "uuid": writer.uuid(), "message": {"content": content}}
        for role, content in messages
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    os.utime(path, (at.timestamp(), at.timestamp()))


def _commit(at: datetime, subject: str, files: dict[str, str]) -> bytes:
    """A commit as `git fast-import` takes it."""
    head = f"commit refs/heads/main\ncommitter A <a@example.com> {int(at.timestamp())} +0000\n"
    blobs = (f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
    return "".join([head, f"data {len(subject)}\n{subject}\n", *blobs]).encode()
