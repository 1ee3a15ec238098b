"""Freezes a small store of today's format: `python tests/formats/freeze.py NUMBER`.

Run it once for each new format, and never replace a frozen store: users have ones like it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.cli import Cli
from support.consolidation import Agent, candidate, pool_session
from support.transcripts import Transcripts, codex_session


def fill(home):
    cli, claude = Cli(), Transcripts(home / ".claude")
    gone = pool_session(claude).title("Pool work").touch("Edit", "/work/shop/CLAUDE.md").settle()
    claude.subagent(gone).assistant("A heron in 连接池.")
    claude.session("forgotten").user("the merger")
    codex_session(home, "/work/shop", "tune the cache")
    for path in home.rglob("*.jsonl"):
        os.utime(path, (1_785_600_000,) * 2)
    cli("trace", "index")
    cli("trace", "forget", "forgotten", "--yes")
    old = cli.write("Cache", "It holds 20.", "--session-id", "s1")["path"]
    cli("read", old, "--session-id", "reader")
    cli("correct", old, "--title", "Cache size", "--claim", "It holds 40.", "--session-id", "s2")
    cli(*Agent(home).answering(candidate()))
    gone.path.unlink()
    cli("trace", "index")


if __name__ == "__main__":
    scratch = Path(tempfile.gettempdir(), "memhtml-frozen")
    scratch.mkdir()
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(scratch), GIT_TEMPLATE_DIR="")
    fill(scratch)
    shutil.make_archive(
        str(Path(__file__).with_name(f"store-{sys.argv[1]}")), "zip", scratch / "memhtml"
    )
    shutil.rmtree(scratch)
