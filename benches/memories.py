"""The memory store at 10,000 memories, beside the npm tool, with embeddings off in both."""

import asyncio
import statistics
import time
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from synthetic import make_memories, make_tree
from timing import OURS, Job, Tool, against, heading, interleaved, row

_PATH = "resources/topic7/m7.html"
_COMMANDS = [
    ("index", "rebuild"),
    ("read", _PATH),
    ("search", "fix build error"),
    ("recall", "fix build error"),
    ("list",),
    ("status",),
]


def compare(scratch: Path, peers: dict[str, Path], rounds: int) -> None:
    tools = {"memhtml": Tool(OURS, scratch / "memhtml")}
    tools |= {"npm": Tool(peers["npm"], scratch / "npm", is_peer=True)} if "npm" in peers else {}
    for tool in tools.values():
        _fill(tool)
    heading("10,000 memories", "Job", "memhtml", "npm memhtml")
    for command in _COMMANDS:
        timings = interleaved({name: tool.job(*command) for name, tool in tools.items()}, rounds)
        label = " ".join(command) if command[0] == "index" else command[0]
        row(f"`{label}`", timings["memhtml"], against(timings, "npm"))
    timings = interleaved({name: _writing(tool) for name, tool in tools.items()}, 3 * rounds)
    row("`write`", timings["memhtml"], against(timings, "npm"))
    if find_spec("mcp"):
        make_tree(tools["memhtml"].home / ".claude", 2000, 2e8)
        tools["memhtml"].run("trace", "index")
        asyncio.run(_time_mcp(tools["memhtml"], 3 * rounds))


def _fill(tool: Tool) -> None:
    git, store = Tool(Path("git"), tool.home), tool.home / "memhtml"
    for setting in (
        ("user.name", "Bench"),
        ("user.email", "bench@example.com"),
        ("gc.autoDetach", "false"),
    ):
        git.run("config", "--global", *setting)
    tool.run("init")
    make_memories(store, 10_000)
    for command in (("add", "."), ("commit", "-m", "memories"), ("gc",)):
        git.run(*command, cwd=store)


def _writing(tool: Tool) -> Job:
    numbers = count()
    return lambda: tool.run(
        "write", "--type", "semantic", "--title", "New", "--claim", f"Fact {next(numbers)}."
    )


async def _time_mcp(tool: Tool, rounds: int) -> None:
    from mcp import Client, StdioServerParameters

    session = next(tool.home.glob(".claude/projects/*/*.jsonl")).stem
    calls = {
        "trace_search": {"query": "fix build error"},
        "trace_show": {"session_id": session},
        "trace_links": {"session_id": session},
        "memory_search": {"query": "fix build error"},
        "memory_recall": {"query": "fix build error"},
        "memory_read": {"path": _PATH},
        "memory_write": {"title": "New", "memory_type": "semantic"},
    }
    heading("MCP tools, with those memories and 2,000 sessions", "Tool", "Time")
    server = StdioServerParameters(
        command=str(OURS), args=["serve", "mcp"], env={"HOME": str(tool.home)}
    )
    async with Client(server) as client:
        for name, arguments in calls.items():
            seconds = []
            for number in range(rounds):
                start, body = (
                    time.perf_counter(),
                    {"body": f"Over MCP {number}."} if "title" in arguments else {},
                )
                if (result := await client.call_tool(name, arguments | body)).is_error:
                    raise SystemExit(result.content)
                seconds.append(time.perf_counter() - start)
            row(f"`{name}`", f"{statistics.median(seconds) * 1000:.0f} ms")
