"""A host's variable may name a folder in which it keeps sessions instead of in its own."""

import shlex

import pytest

from support.recorders.pi import Session
from support.transcripts import hours_ago

VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "chats"))
    return tmp_path / "chats"


def launch(archive):
    (hit,) = archive.ask("search", "hello")["sessions"]
    return shlex.split(hit["resume"])[3:-2]


def test_a_session_in_that_folder_is_resumed_with_the_variable(archive, folder, project):
    Session(folder, project, hours_ago(5), flat=True).prompt("hello")
    assert launch(archive) == [f"{VARIABLE}={folder}", "pi"]


def test_a_session_in_the_hosts_own_folder_is_resumed_without_it(archive, folder, home, project):
    Session(home / ".pi/agent", project, hours_ago(5)).prompt("hello")
    assert launch(archive) == ["env", "-u", VARIABLE, "pi"]
