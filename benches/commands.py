"""Every command, hook and MCP tool and the main `Store` methods, on stores of two sizes."""

import json
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from history import START, Call, make_history, write_session
from memories import fill_store
from synthetic import Writer
from timing import OURS, Timing, Tool, heading, row

_SESSIONS, _MEMORIES, _LONG_SESSION_CALLS = 700, 300, 5000
_SCALES = (1, 10)
_LONG = "long-session"
_MEMORY = "resources/topic7/m7.html"
_QUERY = "fix build error"

_READING = (
    "help",
    "manifest",
    "status",
    "init",
    "setup",
    "trace index",
    "trace status",
    "trace list",
    "trace search QUERY",
    "trace grep homebrew",
    "trace show SESSION",
    "trace show LONG",
    "trace show LONG --calls",
    "trace links --session-id SESSION",
    "trace links --session-id LONG --all-files",
    "trace links --path MEMORY",
    "trace links --path cart.py",
    "trace blame cart.py",
    "trace blame --commit HEAD",
    "trace resume SESSION --print",
    "trace forget SESSION",
    "list",
    "read MEMORY",
    "search QUERY",
    "recall QUERY",
    "index status",
    "index update",
    "sleep status",
    "sleep run --dry-run",
    "memory mine-session --confirm-transcript-access",
)
_THOROUGH = ("trace index --full", "index rebuild", "recover", "backup FILE")
_FORGETTING = ("trace forget SESSION --yes", "trace forget SESSION --undo")
"""These two groups and `restore` go through all of a store, so they run once."""
_HOOKS = ("session-start", "user-prompt-submit", "pre-compact", "session-end")

_AGENT = r"""
import json, re, sys
session, quote = re.search(r"(?ms)^SESSION (\S+).*?^USER:\n (.{60})", sys.stdin.read()).groups()
evidence = [{"sessionId": session, "quote": quote}]
claim = {"kind": "semantic", "claim": quote, "gist": "It was said.", "evidence": evidence}
print(json.dumps({"candidates": [claim]}))
"""
"""Proposes one memory at once, so that only our part of a sleep run is timed."""


def measure(scratch: Path, rounds: int) -> None:
    """The large store gets half the rounds, since it takes most of the time."""
    columns = [
        _Bench(scratch / f"x{scale}", scale).time_all(runs)
        for scale, runs in zip(_SCALES, (rounds, max(rounds // 2, 1)), strict=True)
    ]
    sizes = (f"{_SESSIONS * n:,} sessions, {_MEMORIES * n:,} memories" for n in _SCALES)
    heading("Every command, hook and tool", "Job", *sizes)
    for label in columns[0]:
        row(label, *(Timing(median(column[label]), megabytes=0) for column in columns))
    calls = " and ".join(f"{_LONG_SESSION_CALLS * scale:,}" for scale in _SCALES)
    print(f"\nLONG is a session of {calls} calls.")


class _Bench:
    """One store with its transcripts and repository, and the times that were taken on it."""

    def __init__(self, folder: Path, scale: int) -> None:
        self._tool, self._top = Tool(OURS, folder / "home"), folder / "app0"
        self._seconds: dict[str, list[float]] = defaultdict(list)
        projects = self._tool.home / ".claude/projects"
        make_history(projects, self._top, _SESSIONS * scale, exchanges=6)
        own = sorted(projects.glob("*-app0/*.jsonl"))
        _write_long_session(own[0].with_stem(_LONG), self._top, _LONG_SESSION_CALLS * scale)
        (self._top / "agents/memory/intake").mkdir(parents=True)
        self._agent = shlex.join([sys.executable, "-S", "-c", _AGENT])
        self._values = {
            "SESSION": own[0].stem,
            "LONG": _LONG,
            "MEMORY": _MEMORY,
            "QUERY": _QUERY,
            "FILE": str(folder / "backup"),
        }
        fill_store(self._tool, _MEMORIES * scale)
        self._tool.run("trace", "index")
        self._tool.run("index", "update")

    def time_all(self, rounds: int) -> dict[str, list[float]]:
        for number in range(rounds):
            for command in _READING:
                self._run(command)
            self._curate(number)
            self._write(number)
            self._sleep()
            self._hooks(number)
        for command in _THOROUGH:
            self._run(command)
        self._restore()
        self._without_starting(rounds)
        for command in _FORGETTING:
            self._run(command)
        return self._seconds

    def _run(self, command: str, **values: str) -> None:
        """A word in capitals stands for its value."""
        words = ((self._values | values).get(word, word) for word in command.split())
        self._seconds[f"`{command}`"].append(self._tool.run(*words, cwd=self._top).seconds)

    def _answer(self) -> dict:
        """The data of the last command, which may have warned first."""
        output = self._tool.output
        return json.loads(output[output.index("{") :])["data"]

    def _curate(self, number: int) -> None:
        self._run("memory mine-session --confirm-transcript-access --commit-intake")
        for verb in ("promote", "dismiss"):
            command = "memory propose --type gotcha --key KEY --observation TEXT --json"
            self._run(command, KEY=f"{verb}{number}", TEXT=f"We {verb} fact {number}.")
            self._run(f"memory {verb} ID", ID=self._answer()["outcomes"][0]["id"])
        for command in ("review", "check", "load", "export AGENTS.md"):
            self._run(f"memory {command}")

    def _write(self, number: int) -> None:
        self._run("write --type semantic --title New --claim TEXT", TEXT=f"Fact {number}.")
        self._run("correct PATH --claim TEXT", PATH=self._answer()["path"], TEXT=f"Not {number}.")
        self._run("archive PATH --reason gone", PATH=self._answer()["path"])

    def _sleep(self) -> None:
        env = Tool(Path("env"), self._tool.home)
        for verb in ("discard", "merge"):
            timing = env.run("MEMHTML_LLM=on", OURS, "sleep", "run", "--agent", self._agent)
            self._seconds["`sleep run --agent AGENT`"].append(timing.seconds)
            run = self._answer()["runId"]
            self._run("sleep review")
            self._run(f"sleep {verb} RUN", RUN=run)

    def _hooks(self, number: int) -> None:
        payload = {"session_id": f"new{number}", "cwd": str(self._top), "prompt": _QUERY}
        (self._tool.home / "payload").write_text(json.dumps(payload))
        shell = Tool(Path("sh"), self._tool.home)
        for event in _HOOKS:
            timing = shell.run("-c", 'exec "$0" hook "$1" < payload', OURS, event)
            self._seconds[f"`hook {event}`"].append(timing.seconds)

    def _restore(self) -> None:
        other = Tool(OURS, self._tool.home.with_name("other"))
        other.home.mkdir()
        shutil.copy(self._tool.home / ".gitconfig", other.home)
        for label in ("`restore FILE` into an empty store", "`restore FILE` again"):
            self._seconds[label].append(other.run("restore", self._values["FILE"]).seconds)

    def _without_starting(self, rounds: int) -> None:
        python, script = Tool(Path(sys.executable), self._tool.home), Path(__file__)
        arguments = (rounds + 2, self._values["SESSION"], _MEMORY, _QUERY)
        python.run(script.with_name("resident.py"), *arguments, cwd=self._top)
        self._seconds |= json.loads(python.output.splitlines()[-1])


def _write_long_session(path: Path, top: Path, count: int) -> None:
    writer = Writer(seed=2)

    def calls() -> Iterator[Call]:
        for _ in range(count // 100):
            for _ in range(33):
                file = {"file_path": f"{top}/src/{writer.text(1)}.py"}
                yield from (("Read", file), ("Edit", file))
                yield "Bash", {"command": f"pytest -k {writer.text(1)}"}
            yield "Bash", {"command": f"git commit -qam '{writer.text(6)}'"}

    write_session(path, writer, cwd=top, at=START, calls=list(calls()), exchanges=count // 20)
