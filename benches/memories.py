"""The memory store at 10,000 memories, beside the npm tool, with embeddings off in both."""

from itertools import count
from pathlib import Path

from synthetic import make_memories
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
        fill_store(tool, 10_000)
    heading("10,000 memories", "Job", "memhtml", "npm memhtml")
    for command in _COMMANDS:
        timings = interleaved({name: tool.job(*command) for name, tool in tools.items()}, rounds)
        label = " ".join(command) if command[0] == "index" else command[0]
        row(f"`{label}`", timings["memhtml"], against(timings, "npm"))
    timings = interleaved({name: _writing(tool) for name, tool in tools.items()}, 3 * rounds)
    row("`write`", timings["memhtml"], against(timings, "npm"))


def fill_store(tool: Tool, memories: int) -> None:
    git, store = Tool(Path("git"), tool.home), tool.home / "memhtml"
    for setting in (
        ("user.name", "Bench"),
        ("user.email", "bench@example.com"),
        ("gc.autoDetach", "false"),
    ):
        git.run("config", "--global", *setting)
    tool.run("init")
    make_memories(store, memories)
    for command in (("add", "."), ("commit", "-m", "memories"), ("gc",)):
        git.run(*command, cwd=store)


def _writing(tool: Tool) -> Job:
    numbers = count()
    return lambda: tool.run(
        "write", "--type", "semantic", "--title", "New", "--claim", f"Fact {next(numbers)}."
    )
