"""Holds each terminal screen to its text at 80 columns, which is in `screens/NAME.txt`.

After a change to a screen, rewrite the files and read their diff:

    pytest tests/interfaces/test_screens.py --rewrite-screens

Colour is left out. What differs from run to run stands there as a placeholder: see `VARYING`.
"""

import re
import shlex
import shutil
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import pytest

from support.cli import PROGRAM, Cli, posix_only
from support.consolidation import ASKED, REPLIED, Agent, candidate
from support.scene import HOME_PLACEHOLDER, staged
from support.shop import Shop
from support.terminal import as_seen, at_keyboard, on_terminal
from support.transcripts import AUGUST, Transcripts, codex_session, slug

pytestmark = posix_only

EXPECTED = Path(__file__).with_name("screens")
VARYING = {
    r"(?!2026-08-0\d)\d{4}-\d\d-\d\d": "YYYY-MM-DD",
    r"(?<=YYYY-MM-DD[ T])\d\d:\d\d": "hh:mm",
    r"(?<=hh:mm:)\d\d": "ss",
    r"(?<=archive/)\d{4}": "YYYY",
    r"\b[0-9a-f]{40}\b": "<commit>",
    r"(?<=index )0+\.\.[0-9a-f]+": "<blobs>",
    r"[\d,.]+ [kM]?B": "<size>",
}

POOL = "0d8f11aa-3c52-4e0b-9a41-7be2d05c1e07"
REWOUND = "5b21c7e4-90af-4d36-8c15-2f6a0e9d4b83"
DELETED = "e47a9c03-61d8-4f72-b5e9-a83c1d20f6b4"
MEMORY = "resources/infra/pool-ceiling.html"
MINE = "memory mine-session --confirm-transcript-access --since 2026-08-01"
PROPOSE = "memory propose --type gotcha --key ci --observation 'The tests need TZ=UTC.'"
WRITE = "write --type semantic --title 'One writer' --claim 'WAL allows one writer.'"


class Screen(NamedTuple):
    """In a command, `{run}` is the sleep run and `{signal}` the intake line that await review."""

    command: str
    stage: str = "in use"
    after: str | None = None
    answer: str | None = None
    keys: tuple[str, ...] = ()


SCREENS = {
    "error": Screen("trace show ffff"),
    "error-usage": Screen("trace search pool --limt 3"),
    "error-unknown-command": Screen("trace serch pool"),
    "trace-blame": Screen("trace blame pool.py", "committed"),
    "trace-blame-commit": Screen("trace blame --commit HEAD", "committed"),
    "trace-index": Screen("trace index", "unread"),
    "trace-index-again": Screen("trace index", "unread", after="trace index"),
    "trace-index-empty": Screen("trace index", "empty"),
    "trace-search": Screen("trace search pool"),
    "trace-search-relaxed": Screen("trace search 'ceiling zeppelin'"),
    "trace-search-withdrawn": Screen("trace search force"),
    "trace-search-empty": Screen("trace search zeppelin"),
    "trace-search-no-index": Screen("trace search pool", "empty"),
    "trace-list": Screen("trace list"),
    "trace-list-delivered": Screen("trace list --project . --file pool.py", "committed"),
    "trace-list-line": Screen("trace list --format line --host codex"),
    "trace-list-empty": Screen("trace list --branch zeppelin"),
    "trace-list-no-index": Screen("trace list", "empty"),
    "trace-pick-no-keyboard": Screen("trace pick"),
    "trace-resume-print": Screen("trace resume 0d8f --print"),
    "trace-resume-deleted": Screen("trace resume e47a"),
    "trace-resume-directory-gone": Screen("trace resume 0198"),
    "trace-show": Screen("trace show 0d8f"),
    "trace-show-around": Screen("trace show 0d8f --around 3 --limit 2"),
    "trace-show-calls": Screen("trace show 0d8f --calls"),
    "trace-show-calls-markdown": Screen("trace show 0d8f --calls --format md"),
    "trace-show-markdown": Screen("trace show 0d8f --format md"),
    "trace-show-withdrawn-and-left": Screen("trace show 5b21"),
    "trace-show-deleted": Screen("trace show e47a"),
    "trace-grep": Screen("trace grep ECONNREFUSED"),
    "trace-grep-dialogue": Screen("trace grep pool"),
    "trace-grep-not-indexed": Screen("trace grep ECONNREFUSED", "unread"),
    "trace-grep-truncated": Screen("trace grep make --limit 1"),
    "trace-grep-empty": Screen("trace grep zeppelin"),
    "trace-links-session": Screen("trace links --session-id 0d8f --all-files"),
    "trace-links-path": Screen("trace links --path CLAUDE.md"),
    "trace-links-empty": Screen("trace links --session-id 5b21"),
    "trace-forget-preview": Screen("trace forget 0d8f"),
    "trace-forget-preview-project": Screen("trace forget --project ."),
    "trace-forget-confirmed": Screen("trace forget 0d8f", answer="y"),
    "trace-forget-declined": Screen("trace forget 0d8f", answer="n"),
    "trace-forget-yes": Screen("trace forget 0d8f --yes"),
    "trace-forget-undo": Screen("trace forget 0d8f --undo", after="trace forget 0d8f --yes"),
    "trace-status": Screen("trace status", after="trace forget 5b21 --yes"),
    "trace-status-empty": Screen("trace status", "empty"),
    "init": Screen("init", "empty"),
    "write": Screen(WRITE),
    "write-duplicate": Screen(WRITE, after=WRITE),
    "read": Screen(f"read {MEMORY}"),
    "correct": Screen(f"correct {MEMORY} --title 'Pool size' --claim 'The pool holds 40.'"),
    "archive": Screen(f"archive {MEMORY} --reason 'The pool is gone.'"),
    "list": Screen("list"),
    "list-page": Screen("list --limit 1"),
    "list-empty": Screen("list", "empty"),
    "search": Screen("search pool"),
    "search-empty": Screen("search zeppelin"),
    "recall": Screen("recall pool"),
    "recall-over-budget": Screen("recall pool --budget 5"),
    "recall-empty": Screen("recall zeppelin"),
    "index-rebuild": Screen("index rebuild --no-embed"),
    "index-update": Screen("index update", after="index update"),
    "index-status": Screen("index status"),
    "setup": Screen("setup", "unread"),
    "setup-confirmed": Screen("setup --host codex", answer="y"),
    "setup-declined": Screen("setup --host claude", answer="n"),
    "setup-again": Screen("setup --host claude --yes", after="setup --yes"),
    "setup-no-hosts": Screen("setup", "empty"),
    "setup-undo": Screen("setup --undo", after="setup --yes", answer="y"),
    "status-wired": Screen("status", after="setup --yes"),
    "status": Screen("status", "reviewing"),
    "status-empty": Screen("status", "empty"),
    "recover": Screen("recover"),
    "backup": Screen("backup ~/laptop.memhtml", "reviewing"),
    "restore": Screen(
        "restore ~/laptop.memhtml --repo ~/new", "reviewing", after="backup ~/laptop.memhtml"
    ),
    "restore-again": Screen("restore ~/laptop.memhtml", after="backup ~/laptop.memhtml"),
    "memory-mine-session": Screen(MINE),
    "memory-mine-session-commit": Screen(f"{MINE} --commit-intake"),
    "memory-mine-session-empty": Screen(MINE, after=f"{MINE} --commit-intake"),
    "memory-mine-session-unconfirmed": Screen("memory mine-session"),
    "memory-mine-session-unsupported": Screen(f"{MINE} --host aider"),
    "memory-propose": Screen(PROPOSE, "empty"),
    "memory-promote-list": Screen("memory promote"),
    "memory-promote-empty": Screen("memory promote", "empty"),
    "memory-promote": Screen("memory promote {signal}"),
    "memory-promote-again": Screen("memory promote {signal}", after="memory promote {signal}"),
    "memory-promote-as": Screen("memory promote {signal} --as 'Run the tests with TZ=UTC.'"),
    "memory-promote-previewed": Screen("memory promote sig-1cf7fff2ef6b", after=MINE),
    "memory-review": Screen("memory review", after=f"{MINE} --commit-intake", keys=("p", "d", "q")),
    "memory-review-exchanges": Screen(
        "memory review --confirm-transcript-access",
        after=f"{MINE} --commit-intake",
        keys=("s", "s", "r", " Set it in CI.\r"),
    ),
    "memory-review-list": Screen("memory review"),
    "memory-review-empty": Screen("memory review", "empty"),
    "memory-dismiss": Screen("memory dismiss {signal}"),
    "memory-check": Screen("memory check"),
    "memory-check-errors": Screen("memory check", "broken intake"),
    "memory-load": Screen("memory load gotcha", after="memory promote {signal}"),
    "memory-load-all": Screen("memory load", after="memory promote {signal}"),
    "memory-export": Screen("memory export AGENTS.md", after="memory promote {signal}"),
    "memory-export-again": Screen("memory export AGENTS.md", after="memory export AGENTS.md"),
    "memory-load-empty": Screen("memory load conventions"),
    "sleep-run": Screen("sleep run --agent {agent}"),
    "sleep-run-dry": Screen("sleep run --dry-run"),
    "sleep-run-no-agent": Screen("sleep run"),
    "sleep-run-empty": Screen("sleep run --dry-run", "empty"),
    "sleep-status": Screen("sleep status", "reviewing"),
    "sleep-status-empty": Screen("sleep status", "empty"),
    "sleep-review": Screen("sleep review {run}", "reviewing"),
    "sleep-review-diff": Screen("sleep review {run} --diff", "reviewing"),
    "sleep-merge": Screen("sleep merge {run}", "reviewing"),
    "sleep-merge-refused": Screen("sleep merge {run}", "reviewing", after="sleep discard {run}"),
    "sleep-discard": Screen("sleep discard {run}", "reviewing"),
}


def write_transcripts(scene):
    """Four sessions. Returns the two whose files change after the first index run."""
    claude, project = Transcripts(scene.home / ".claude"), scene.project
    pool = claude.session(POOL, project).title("Checkout stalls at the pool ceiling")
    pool.user(f"Checkout stalls every evening. The log says that {ASKED}, so find out why.")
    pool.run("make load-test", f"{'ok ' * 40}connect ECONNREFUSED 127.0.0.1:5432 {'retry ' * 20}")
    pool.touch("Read", project / "pool.py").touch("Edit", project / "CLAUDE.md")
    pool.assistant(f"{REPLIED}.\n\nTwo things remain:\n- watch the queue\n- tell the on-call")
    pool.user("Never edit gen/schema.py by hand.").assistant("Noted.").settle(2)

    rewound = claude.session(REWOUND, project, AUGUST + timedelta(days=1)).following(None)
    rewound.user("Tidy up the release script.").assistant("Tidied.")
    rewound.user("Force the push.").assistant("Pushed.").rewind("Force the push.")
    rewound.user("Always run ruff before committing.").assistant("Will do.").settle(3)
    rewound.assistant("The script is ready.")

    deleted = claude.session(DELETED, "/work/billing", AUGUST + timedelta(days=2))
    deleted.user("修复数据库连接池的问题, the billing pool leaks").assistant("Closed the cursor.")

    asked = "Is the worker pool shared between the web tier and the nightly export jobs?"
    codex_session(scene.home, "/work/export", asked, start=AUGUST + timedelta(days=3))
    return rewound, deleted


def build(scene):
    cli = Cli()
    scene.save("empty")
    rewound, deleted = write_transcripts(scene)
    scene.save("unread")

    cli("trace", "index")
    *kept, _ = rewound.path.read_bytes().splitlines(keepends=True)
    rewound.path.write_bytes(b"".join(kept))
    deleted.path.unlink()
    cli("trace", "index")
    body = "Under the evening load the rest queue up, and checkout stalls until one is returned."
    labels = ["--tag", "infra", "--entity", "service:checkout", "--session-id", POOL]
    cli.write("Pool ceiling", "The pool holds 20 connections.", "--body", body, *labels)
    cli.write("Release day", "Deploys go out on Tuesday mornings, once the pool has drained.")
    signal = cli(*shlex.split(PROPOSE))["outcomes"][0]["id"]
    cli("index", "rebuild", "--no-embed")
    agent, quotes = Agent(scene.home), [(POOL, ASKED), (POOL, REPLIED)]
    unfounded = candidate("The cache is cold.", [(POOL, ASKED), (POOL, "words nobody ever said")])
    consolidate = agent.answering(candidate(quotes=quotes), unfounded)
    scene.save("in use")

    scene.words = {"run": cli(*consolidate)["runId"], "signal": signal, "agent": agent.command}
    scene.save("reviewing")

    (scene.project / "agents/memory/intake/gotcha.jsonl").write_text("{oops\n")
    scene.save("broken intake")

    shutil.rmtree(scene.project)
    shop = Shop(scene.project, Transcripts(scene.home / ".claude"), scene.home / "memhtml")
    shop.commit("Start the pool", files={"pool.py": "SIZE = 20\nTIMEOUT = 5\n"})
    session = shop.session("7c3e9b10-52aa-4f0e-8d17-c94b6e20a1f5", "Raise the ceiling to 40.")
    shop.commit("Raise the ceiling", by=shop.edit(session, "pool.py", "SIZE = 40\nTIMEOUT = 5\n"))
    scene.save("committed")


@pytest.fixture(scope="module")
def scene():
    with staged(build) as built:
        yield built


def with_placeholders(text, scene):
    text = text.replace(PROGRAM, "/bin/memhtml")
    text = text.replace(str(scene.home), HOME_PLACEHOLDER)
    text = text.replace(slug(scene.home), slug(HOME_PLACEHOLDER))
    for varying, placeholder in VARYING.items():
        text = re.sub(varying, placeholder, text)
    return text


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen_shows_its_expected_text(cli, scene, monkeypatch, request, name):
    screen, file = SCREENS[name], EXPECTED / f"{name}.txt"
    scene.enter(screen.stage, monkeypatch)
    if screen.after:
        cli(*scene.arguments(screen.after))
    arguments = scene.arguments(screen.command)
    if screen.keys:
        output = at_keyboard(*arguments, keys=screen.keys).output
    else:
        output = on_terminal(*arguments, answer=screen.answer)
    seen = f"$ memhtml {screen.command}\n{with_placeholders(as_seen(output), scene)}"
    if request.config.getoption("--rewrite-screens"):
        file.write_text(seen, encoding="utf-8")
    assert seen == file.read_text(encoding="utf-8")


def test_each_expected_text_belongs_to_a_screen():
    assert {file.stem for file in EXPECTED.glob("*.txt")} == set(SCREENS)


def test_each_command_has_a_screen(cli):
    for_programs_or_help = ("hook", "serve", "manifest", "help")
    commands = [command["name"] for command in cli("manifest")["commands"]]
    unseen = [
        name
        for name in commands
        if not name.startswith(for_programs_or_help)
        and not any(screen.command.startswith(name) for screen in SCREENS.values())
    ]
    assert unseen == []
