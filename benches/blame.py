"""`trace blame` beside `git blame`, on a file of 2,000 lines and an archive of 20,000 sessions."""

import json
import shutil
from pathlib import Path

from history import make_history
from timing import OURS, Tool, heading, interleaved, row


def compare(scratch: Path, rounds: int) -> None:
    tool, top = Tool(OURS, scratch / "home"), scratch / "app0"
    git = Tool(Path(shutil.which("git")), tool.home)
    make_history(tool.home / ".claude/projects", top, 20_000)
    tool.run("trace", "index")
    jobs = {
        "`git blame`": git.job("blame", "cart.py", cwd=top),
        "`trace blame`": tool.job("trace", "blame", "cart.py", cwd=top),
        "`trace blame --no-refresh`": tool.job(
            "trace", "blame", "cart.py", "--no-refresh", cwd=top
        ),
        "`trace blame --commit`": tool.job("trace", "blame", "--commit", "HEAD", cwd=top),
    }
    timings = interleaved(jobs, max(rounds, 9))
    tool.run("trace", "blame", "cart.py", cwd=top)
    commits = json.loads(tool.output)["data"]["commits"]
    named = sum(bool(commit["sessions"]) for commit in commits)
    heading(f"2,000 lines from {len(commits)} commits, {named} of them by sessions", "Job", "Time")
    for label, timing in timings.items():
        row(label, timing)
