"""The README and the walkthrough show what their commands really print in the demo."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import picker_picture
import pytest

from support.cli import PROGRAM, posix_only
from support.terminal import COLUMNS, as_seen

pytestmark = posix_only

TOP = Path(__file__).parents[2]
_END = "<exit code {}>"


def examples(page):
    """Each command in the page's consoles, with what it is shown to print."""
    text = (TOP / page).read_text(encoding="utf-8")
    consoles = "".join(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
    return [example.split("\n", 1) for example in re.split(r"^\$ ", consoles, flags=re.M)[1:]]


def in_demo(commands, script=TOP / "scripts/demo.py"):
    """What each command prints on a terminal in the demo's shell. All must succeed."""
    import termios

    person, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (100, COLUMNS))
    path = os.pathsep.join([os.path.dirname(PROGRAM), os.environ["PATH"]])
    with subprocess.Popen(
        # Without site packages, as for someone whose memhtml is in a tool's environment.
        [sys.executable, "-S", script],
        env=os.environ | {"PATH": path},
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
    ) as shell:
        os.close(terminal)
        lines = (f'({each}) </dev/null; echo "{_END.format("$?")}"\n' for each in [":", *commands])
        shell.stdin.write("".join(lines).encode())
        shell.stdin.close()
        output = b""
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError):
            while block := os.read(person, 4096):
                output += block
    os.close(person)
    seen = as_seen(output.decode().replace("\r\n", "\n"))
    _greeting, *printed, _rest = seen.split(_END.format(0))
    assert len(printed) == len(commands), seen
    return [each.strip("\n") for each in printed]


def undated(text):
    """Without dates, ages and commit hashes, which follow the day on which the demo is made."""
    date, age, commit = r"\d{4}-\d\d-\d\d", r"(?<=>) *\d+[dh](?=<)", r"^[0-9a-f]{7}\b"
    return re.sub(f"{date}|{age}|{commit}", "*", text, flags=re.M)


def abridged(printed, shown):
    """What was printed, with `…` for the lines that the page leaves out, if the rest agrees."""
    parts = (re.escape(part) for part in f"{shown}\n".split("…\n"))
    return shown if re.fullmatch(r"(?:.*\n)+".join(parts), f"{printed}\n") else printed


@pytest.mark.parametrize(
    ("page", "before"), [("README.md", ["memhtml trace index"]), ("docs/walkthrough.md", [])]
)
def test_a_page_shows_what_its_commands_print(page, before):
    commands, outputs = zip(*examples(page), strict=True)
    shown = [undated(output.strip("\n")) for output in outputs]
    printed = map(undated, in_demo([*before, *commands])[len(before) :])
    assert list(map(abridged, printed, shown)) == shown


def test_the_picture_shows_the_picker_as_it_is():
    saved = picker_picture.PICTURE.read_text(encoding="utf-8")
    assert undated(picker_picture.picture()) == undated(saved)


def test_the_demo_reads_none_of_your_sessions(claude, monkeypatch):
    claude.session("s1").user("the zeppelin is late")
    monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(claude.root))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude.root))
    _, found = in_demo(["memhtml trace index", "memhtml trace search zeppelin --dense --json"])
    assert '"sessions":[]' in found


def test_the_demo_writes_nothing_in_your_home(home, store, monkeypatch):
    monkeypatch.setenv("MEMHTML_ROOT", str(store))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    in_demo(["memhtml setup --yes"])
    assert list(home.iterdir()) == []


def test_resuming_in_the_demo_starts_no_agent():
    _, printed = in_demo(["memhtml trace index", "memhtml trace resume 420c5790"])
    assert printed.startswith("Outside the demo, this would start: claude --resume 420c5790")


def test_a_copy_of_the_script_makes_a_demo_and_deletes_it(tmp_path):
    (project,) = in_demo(["test -d .git && pwd"], shutil.copy(TOP / "scripts/demo.py", tmp_path))
    assert not Path(project).parent.exists()
