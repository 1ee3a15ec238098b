"""Indexing and searching one tree, beside the peers."""

import json
import os
import shutil
import sys
from pathlib import Path

from synthetic import Writer, grow_file
from timing import OURS, Timing, Tool, against, bytes_in, heading, interleaved, row, warm

QUERIES = {"rare": "homebrew", "common": "test", "five words": "fix failing test checkpoint commit"}
_FAST_RESUME_INDEX = ("--json", "--limit", 1)


def compare(scratch: Path, root: Path, peers: dict[str, Path], rounds: int) -> None:
    tree, largest = _mirror(root, scratch / "tree")
    tools = {"memhtml": Tool(OURS, scratch / "memhtml")}
    tools |= {name: Tool(program, scratch / name, is_peer=True) for name, program in peers.items()}
    for tool in tools.values():
        tool.home.mkdir()
        (tool.home / ".claude").symlink_to(tree)
    size, files = bytes_in(tree, "*.jsonl"), len(list(tree.rglob("*.jsonl")))
    heading(
        f"{size / 1e9:.2f} GB in {files:,} files", "Job", "memhtml", "fast-resume", "npm memhtml"
    )
    index = {
        name: _FAST_RESUME_INDEX if name == "fast-resume" else ("trace", "index") for name in tools
    }
    first = interleaved(
        {n: t.afresh(*index[n]) for n, t in tools.items()}, rounds, lambda: warm(tree)
    )
    _row("First index", first)
    _cells("Its CPU time", {name: f"{timing.cpu_seconds:.1f} s" for name, timing in first.items()})
    _cells("Peak memory", {name: f"{timing.megabytes:.0f} MB" for name, timing in first.items()})
    sizes = {
        n: bytes_in(t.home / (".cache" if n == "fast-resume" else "memhtml"))
        for n, t in tools.items()
    }
    _cells("Index size", {name: f"{n / 1e6:.0f} MB ({n / size:.2%})" for name, n in sizes.items()})
    again, writer = {name: tool.job(*index[name]) for name, tool in tools.items()}, Writer()
    _row("Nothing changed", interleaved(again, 3 * rounds))
    grown = interleaved(
        again, 3 * rounds, lambda: [grow_file(writer, path, 20_000) for path in largest]
    )
    _row("The eight largest files appended to", grown)
    _queries(tools, rounds)
    _refreshes(tools["memhtml"], largest[0], rounds)
    if rg := shutil.which("rg"):
        literal = "no such needle"
        jobs = {"memhtml": tools["memhtml"].job("trace", "grep", literal)}
        timings = interleaved(
            jobs | {"rg": Tool(Path(rg), scratch).job("-F", literal, tree)},
            rounds,
            lambda: warm(tree),
        )
        theirs = against(timings, "rg")
        print(f"\n`trace grep` for a rare literal: {timings['memhtml']}; `rg`: {theirs}.")


def _queries(tools: dict[str, Tool], rounds: int) -> None:
    ours = tools["memhtml"]
    ours.run("trace", "search", QUERIES["common"])
    session = json.loads(ours.output)["data"]["sessions"][0]["sessionId"]
    commands = {f"`trace search`, {name}": ("search", query) for name, query in QUERIES.items()}
    commands |= {
        f"`trace search --no-refresh`, {name}": ("search", query, "--no-refresh")
        for name, query in QUERIES.items()
    }
    commands |= {
        "`trace links`": ("links", "--session-id", session),
        "`trace show`": ("show", session),
    }
    floor = Tool(Path(sys.executable), ours.home).job("-c", "import click, sqlite3, json")
    heading(
        "Queries", "Job", "memhtml", "Against Python's imports", "fast-resume", "npm `trace search`"
    )
    for label, command in commands.items():
        query = command[1] if command[0] == "search" else QUERIES["rare"]
        theirs = {
            "npm": ("trace", "search", query),
            "fast-resume": ("--json", "--no-refresh", "--limit", 20, query),
        }
        jobs = {"memhtml": ours.job("trace", *command), "floor": floor}
        jobs |= {name: tool.job(*theirs[name]) for name, tool in tools.items() if tool.is_peer}
        timings = interleaved(jobs, 5 * rounds)
        ratio = f"{timings['memhtml'].seconds / timings['floor'].seconds:.2f} × {timings['floor']}"
        row(
            label,
            timings["memhtml"],
            ratio,
            against(timings, "fast-resume"),
            against(timings, "npm"),
        )


def _refreshes(ours: Tool, live: Path, rounds: int) -> None:
    search, writer = ("trace", "search", QUERIES["rare"]), Writer(seed=1)

    def after_growth() -> Timing:
        grow_file(writer, live, 20_000)
        return ours.run(*search)

    jobs = {
        "`--no-refresh`": ours.job(*search, "--no-refresh"),
        "Nothing to take in": ours.job(*search),
        "After one session grew": after_growth,
    }
    heading("A search and its refresh", "Job", "memhtml")
    for label, timing in interleaved(jobs, 5 * rounds).items():
        row(label, timing)


def _mirror(root: Path, tree: Path) -> tuple[Path, list[Path]]:
    """Hard links, except for the files that the benchmark appends to: `root` stays as it is."""
    is_same_disk = root.stat().st_dev == tree.parent.stat().st_dev
    shutil.copytree(
        root / "projects",
        tree / "projects",
        copy_function=os.link if is_same_disk else shutil.copy2,
    )
    largest = sorted(tree.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)[-8:]
    for path in largest:
        path.unlink()
        shutil.copy2(root / path.relative_to(tree), path)
    return tree, largest


def _row(label: str, timings: dict[str, Timing]) -> None:
    row(label, timings["memhtml"], against(timings, "fast-resume"), against(timings, "npm"))


def _cells(label: str, values: dict[str, str]) -> None:
    row(label, *(values.get(name, "–") for name in ("memhtml", "fast-resume", "npm")))
