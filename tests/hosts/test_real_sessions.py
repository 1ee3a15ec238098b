"""Real sessions of the other hosts, against the corpus's own account of them."""

import csv
import json
import re
import shutil

import pytest

from memhtml import Store
from support.recorders import HOSTS


def bare_commands_in(transcript):
    """The account counts such a line as a prompt, and we do not. Only Pi records them."""
    with open(transcript, encoding="utf-8") as lines:
        messages = [json.loads(line).get("message", {}) for line in lines]
    typed = [message["content"][0]["text"] for message in messages if message.get("role") == "user"]
    return [text for text in typed if re.fullmatch(r"/\w*\s*", text)]


@pytest.mark.parametrize("host", HOSTS)
def test_each_session_has_the_expected_directory_and_prompts(corpus, store, tmp_path, host):
    with open(corpus / "more-hosts/EXPECTED.tsv", encoding="utf-8", newline="") as table:
        _, *rows = csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
    root = shutil.copytree(corpus / "more-hosts" / host, tmp_path / "root")
    with Store(store) as memory:
        report = memory.sessions.index([root])
        listed = [each.session for each in memory.sessions.list(limit=100).sessions]
    assert (report.failures, report.damaged_lines, dict(report.unknown_types)) == ((), 0, {})
    found = {session.session_id: session for session in listed if session.prompt_count}
    # A subagent has a row of its own there, with no prompts.
    expected = [row[1:] for row in rows if row[0] == host and row[-1] != "0"]
    assert set(found) == {session_id for session_id, *_ in expected}
    for session_id, cwd, opening, prompts in expected:
        session = found[session_id]
        commands = bare_commands_in(session.transcript_path) if host == "pi" else []
        assert (session.host, session.cwd) == (host, cwd)
        assert session.prompt_count == int(prompts) - len(commands)
        assert session.first_prompt.startswith(opening.strip()) or opening in commands
