# /// script
# requires-python = ">=3.11"
# ///
"""Opens a shell in a made-up project with a week of agent sessions: `python3 scripts/demo.py`.

The shell has a home folder of its own, which is deleted when you leave, so memhtml sees nothing of
yours there. This one file needs only Python, git and bash, and may be copied anywhere.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

_KEPT_VARIABLES = ("PATH", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "LC_CTYPE", "TZ")
"""Any other might lead to a real store, real transcripts or real settings."""
_STAND_IN = '#!/bin/sh\necho "Outside the demo, this would start: claude $*"\n'
_SETTINGS = 'CURRENCY = "EUR"\nPOOL_SIZE = {}\n'


def environment(home: Path) -> dict[str, str]:
    """The variables of a program that is to see only the demo."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    path = os.pathsep.join([str(home / "bin"), kept.get("PATH", os.defpath)])
    return kept | {"HOME": str(home), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1"}


def make_demo(home: Path) -> Path:
    """Fills an empty home folder, and returns the project in it."""
    (home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
    # Resuming a made-up session must not start a real agent.
    (home / "bin").mkdir()
    (home / "bin/claude").write_text(_STAND_IN)
    (home / "bin/claude").chmod(0o755)

    shop = home / "shop"
    shop.mkdir()
    (shop / "settings.py").write_text(_SETTINGS.format(20))
    _git(shop, "init", "--initial-branch=main")
    _commit(shop, "Start the shop", _morning(days_ago=9))
    _record_sessions(shop)
    return shop


def _record_sessions(shop: Path) -> None:
    (
        _Session(shop, "Round prices to whole cents", days_ago=7)
        .person("The basket shows 19.989999 for three mugs. Why?")
        .agent("Prices are floats, so their sum drifts. I can keep them as integers.")
        .person("We decided to store all prices in cents.")
        .write("prices.py", "MUG_CENTS = 666\n")
        .commit("Keep prices in cents")
        .agent("Prices are now whole cents, and only the display divides by 100.")
    )
    (
        _Session(shop, "Checkout times out under load", days_ago=5)
        .person("Checkout hangs when many people pay at once. Find out why.")
        .run("make load-test", "TimeoutError: no free connection after 30 s", fails=True)
        .agent("The pool has 20 connections, so requests queue up. I will try 40.")
        .write("settings.py", _SETTINGS.format(40))
        .run("make load-test", "500 checkouts, none failed")
        .commit("Raise the pool to 40")
        .agent("With 40, all 500 checkouts of the load test pass.")
        .person("Good. Always run the load test before changing the pool size.")
        .agent("Understood.")
    )
    (
        _Session(shop, "Flaky test of the order mail", days_ago=3)
        .person("The mail test fails about one run in ten. Have a look.")
        .agent("It reads the outbox before the checkout has committed. It should wait for that.")
    )
    (
        _Session(shop, "Add a coupon field", days_ago=1)
        .person("Add a field for coupons to the checkout page.")
        .write("coupon.html", '<input name="coupon">\n')
        .agent("The field is there. Shall I install a validator with npm?")
        .person("No, we use pnpm here, not npm.")
        .run("pnpm add validator", "Done")
        .commit("Add a coupon field")
        .agent("Coupons are now checked as they are typed.")
    )


class _Session:
    """Does a session's work in the project, and records it as Claude Code would."""

    def __init__(self, project: Path, title: str, *, days_ago: int) -> None:
        self._project, self._now, self._records = project, _morning(days_ago), 0
        self._id = uuid.uuid5(uuid.NAMESPACE_URL, title)
        folder = project.parent / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
        folder.mkdir(parents=True, exist_ok=True)
        self._transcript = folder / f"{self._id}.jsonl"
        self._record("ai-title", aiTitle=title)

    def person(self, text: str) -> Self:
        return self._say("user", text)

    def agent(self, text: str) -> Self:
        return self._say("assistant", [{"type": "text", "text": text}])

    def run(self, command: str, output: str, *, fails: bool = False) -> Self:
        output = f"Exit code 1\n{output}" if fails else output
        return self._call("Bash", {"command": command}, output, fails=fails)

    def write(self, name: str, text: str) -> Self:
        path = self._project / name
        path.write_text(text)
        return self._call("Write", {"file_path": str(path), "content": text}, "Written")

    def commit(self, subject: str) -> Self:
        printed = _commit(self._project, subject, self._now + timedelta(minutes=1))
        return self.run(f"git add -A && git commit -m {shlex.quote(subject)}", printed)

    def _call(
        self, tool: str, arguments: dict[str, str], output: str, *, fails: bool = False
    ) -> Self:
        call_id = f"toolu_{self._id.hex}_{self._records}"
        call = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return self._say("assistant", [call])._say("user", [result | {"is_error": fails}])

    def _say(self, role: str, content: Any) -> Self:
        self._now += timedelta(minutes=1)
        return self._record(
            role,
            uuid=str(uuid.uuid5(self._id, str(self._records))),
            timestamp=self._now.isoformat(),
            cwd=str(self._project),
            gitBranch="main",
            message={"role": role, "content": content},
        )

    def _record(self, kind: str, **fields: Any) -> Self:
        with self._transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"type": kind, "sessionId": str(self._id), **fields}), file=file)
        self._records += 1
        return self


def _morning(days_ago: int) -> datetime:
    """Times follow the calendar, because the miner reads only recent sessions."""
    day = datetime.now(UTC) - timedelta(days=days_ago)
    return day.replace(hour=10, minute=0, second=0, microsecond=0)


def _commit(project: Path, subject: str, at: datetime) -> str:
    _git(project, "add", "--all")
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], at.isoformat())
    return _git(project, "commit", "--message", subject, **dates)


def _git(project: Path, *arguments: str, **variables: str) -> str:
    variables |= environment(project.parent)
    return subprocess.check_output(["git", *arguments], cwd=project, env=variables, text=True)


def main() -> None:
    """Makes the demo, and deletes it when its shell ends."""
    if sys.argv[1:]:
        sys.exit(__doc__)
    for program in ("memhtml", "git", "bash"):
        if not shutil.which(program):
            sys.exit(f"The demo needs {program} on your PATH.")
    with tempfile.TemporaryDirectory(prefix="memhtml-demo-") as folder:
        home = Path(folder).resolve()
        project = make_demo(home)
        print("This shell has a made-up project and home folder. `exit` deletes both.", flush=True)
        variables = environment(home) | {"PS1": "demo$ "}
        subprocess.run(["bash", "--norc"], cwd=project, env=variables, check=False)


if __name__ == "__main__":
    main()
