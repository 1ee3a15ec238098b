"""memhtml alone, on trees of other sizes and shapes, and on mining."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from synthetic import Writer, grow_file, make_tree
from timing import OURS, Tool, heading, interleaved, row, warm

_SESSION = "projects/-work-app/s1"


def _many_subagents(root: Path) -> None:
    writer = Writer()
    grow_file(writer, root / f"{_SESSION}.jsonl", 1e5)
    for number in range(5000):
        grow_file(writer, root / _SESSION / f"subagents/agent-{number}.jsonl", 3e4, session_id="s1")


_SHAPES: dict[str, Callable[[Path], object]] = {
    "0.37 GB in 2,000 files": lambda root: make_tree(root, 2000, 0.37e9),
    "3.7 GB in 20,000 files": lambda root: make_tree(root, 20_000, 3.7e9),
    "10,000 small files": lambda root: make_tree(root, 10_000, 1e4),
    "100,000 small files": lambda root: make_tree(root, 100_000, 1e5),
    "One file of 700 MB": lambda root: grow_file(Writer(), root / f"{_SESSION}.jsonl", 7e8),
    "One session, 5,000 subagents": _many_subagents,
    "CJK text, 0.4 GB": lambda root: make_tree(
        root, 1000, 2e8, Writer(0, "".join(map(chr, range(0x4E00, 0x5600))), "")
    ),
}


def shapes(scratch: Path, rounds: int) -> None:
    columns = [
        "First index",
        "Peak memory",
        "One append",
        "`search`",
        "`show`",
        "`sleep run --dry-run`",
    ]
    heading("Other trees", "Tree", *columns)
    for label, make in _SHAPES.items():
        row(label, *_measure(Tool(OURS, scratch / "home"), make, rounds))
        shutil.rmtree(scratch / "home")


def _measure(tool: Tool, make: Callable[[Path], object], rounds: int) -> list[object]:
    make(root := tool.home / ".claude")
    (first,) = interleaved({"": tool.afresh("trace", "index")}, rounds, lambda: warm(root)).values()
    main, writer = next(root.glob("projects/*/*.jsonl")), Writer()
    commands = [
        ("trace", "index"),
        ("trace", "search", "fix test"),
        ("trace", "show", main.stem),
        ("sleep", "run", "--dry-run"),
    ]
    jobs = {" ".join(command): tool.job(*command) for command in commands}
    rest = interleaved(jobs, rounds, lambda: grow_file(writer, main, 2e4))
    return [first, f"{first.megabytes:.0f} MB", *rest.values()]


def mining(scratch: Path, rounds: int) -> None:
    tool, project = Tool(OURS, scratch / "home"), scratch / "project"
    intake = project / "agents/memory/intake"
    intake.mkdir(parents=True)
    root = make_tree(tool.home / ".claude", 500, 5e8, cwd=str(project))
    mine = tool.job("memory", "mine-session", "--confirm-transcript-access", cwd=project)
    jobs = {"`trace index`": tool.afresh("trace", "index"), "`memory mine-session`": mine}
    timings = interleaved(jobs, rounds, lambda: warm(root))
    writer, line = (
        Writer(1),
        {"ts": "2026-01-01", "type": "gotcha", "source": "human", "session_id": "s"},
    )
    lines = (line | {"key": writer.text(1), "observation": writer.text(12)} for _ in range(10_000))
    (intake / "gotcha.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    jobs = {"The same with 10,000 intake lines": mine}
    jobs |= {
        f"`memory {name}` on them": tool.job("memory", *name.split(), cwd=project)
        for name in ("promote", "check", "load gotcha")
    }
    timings |= interleaved(jobs, rounds)
    if hasattr(os, "posix_fadvise"):
        timings |= interleaved(
            {"`trace index`, cold cache": tool.afresh("trace", "index")},
            rounds,
            lambda: _evict(root),
        )
    heading("One project with 500 MB of transcripts", "Job", "Time")
    for label, timing in timings.items():
        row(label, timing)


def _evict(folder: Path) -> None:
    os.sync()
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
