"""Times the MCP tools and `Store` in a program that stays, and prints the seconds as JSON.

`commands.py` runs it in a scratch home, with the rounds, a session, a memory and a query.
"""

import asyncio
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from memhtml import Draft, Store
from timing import OURS

_SECONDS: dict[str, list[float]] = defaultdict(list)


@contextmanager
def _timed(label: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _SECONDS[label].append(time.perf_counter() - start)


async def _time_tools(rounds: int, session: str, memory: str, query: str) -> None:
    from mcp import Client, StdioServerParameters

    calls = {
        "trace_search": {"query": query},
        "trace_grep": {"pattern": "homebrew"},
        "trace_show": {"session_id": session},
        "trace_links": {"session_id": session},
        "trace_blame": {"path": "cart.py"},
        "memory_search": {"query": query},
        "memory_recall": {"query": query},
        "memory_read": {"path": memory},
        "memory_load": {},
        # Without an id it would wait for a transcript to show the call.
        "memory_write": {"title": "New", "memory_type": "semantic", "session_id": session},
    }
    server = StdioServerParameters(command=str(OURS), args=["serve", "mcp"], env=dict(os.environ))
    start = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        _SECONDS["`serve mcp`, until it lists its tools"].append(time.perf_counter() - start)
        for name, arguments in calls.items():
            for number in range(rounds):
                body = {"body": f"Over MCP {number}."} if "title" in arguments else {}
                with _timed(f"MCP `{name}`"):
                    result = await client.call_tool(name, arguments | body)
                if result.is_error:
                    raise SystemExit(result.content)


def _time_methods(store: Store, rounds: int, session: str, memory: str, query: str) -> None:
    def write() -> object:
        claim = f"Written at {time.time_ns()}."
        return store.memories.write(Draft(title="New", memory_type="semantic", claim=claim))

    methods: dict[str, Callable[[], object]] = {
        "sessions.search": lambda: store.sessions.search(query),
        "sessions.list": store.sessions.list,
        "sessions.show": lambda: store.sessions.show(session),
        "links": lambda: store.links(session=session),
        "blame": lambda: store.blame("cart.py"),
        "status": store.status,
        "hooks.prompt": lambda: store.hooks.prompt(query),
        "memories.search": lambda: store.memories.search(query),
        "memories.read": lambda: store.memories.read(memory),
        "memories.write": write,
    }
    for name, method in methods.items():
        for _ in range(rounds):
            with _timed(f"`Store.{name}`"):
                method()


def main() -> None:
    rounds, subjects = int(sys.argv[1]), sys.argv[2:]
    if find_spec("mcp"):
        asyncio.run(_time_tools(rounds, *subjects))
    with Store() as store:
        _time_methods(store, rounds, *subjects)
    print(json.dumps(_SECONDS))


if __name__ == "__main__":
    main()
