import shutil

import pytest

from memhtml import Selection, Store
from support.cli import git
from support.stores import query
from support.transcripts import Transcripts


class Machine:
    """A home of its own, with transcripts and a store."""

    def __init__(self, home):
        self.home, self.path, self.file = home, home / "memhtml", home / "saved.memhtml"
        self.claude, self.store = Transcripts(home / ".claude"), Store(self.path)
        self.claude.root.mkdir(parents=True)

    def index(self):
        self.store.sessions.index([str(self.claude.root)])
        return self

    def backup(self):
        self.store.backup(self.file)
        return self.file

    def take(self, other):
        return self.store.restore(other.backup(), may_forget=True)

    def copy_transcripts(self, other):
        shutil.copytree(other.claude.root, self.claude.root, dirs_exist_ok=True)
        return self

    def lose_transcripts(self):
        shutil.rmtree(self.claude.root / "projects")
        return self

    def forget(self, **selection):
        self.store.sessions.forget(self.store.sessions.plan_forgetting(Selection(**selection)))

    def undo(self, **selection):
        self.store.sessions.undo_forgetting(Selection(**selection))

    def commit(self):
        git(self.path, "add", "--all")
        git(self.path, "commit", "--message", f"By hand on {self.home.name}")

    def commits(self):
        return git(self.path, "rev-list", "HEAD").split()

    @property
    def memories(self):
        files = sorted(self.path.glob("[!.]*/**/*.html"))
        return {file.relative_to(self.path).as_posix(): file.read_text() for file in files}

    def said(self, session_id):
        return [turn.text for turn in self.store.sessions.show(session_id).page.turns]

    def found(self, words):
        return [hit.session.session_id for hit in self.store.sessions.search(words).sessions]

    @property
    def session_ids(self):
        return sorted(key for (key,) in query(self.path, "SELECT session_id FROM sessions"))

    @property
    def content(self):
        """All that does not depend on where the transcripts are."""
        queries = (
            "SELECT * FROM sessions",
            "SELECT session_id, uuid, role, at, text, is_withdrawn FROM turns",
            "SELECT session_id, turn_uuid, at, tool, action, outcome, target, detail FROM calls",
        )
        return [sorted(query(self.path, sql), key=repr) for sql in queries]


@pytest.fixture
def old(tmp_path):
    return Machine(tmp_path / "old")


@pytest.fixture
def new(tmp_path):
    return Machine(tmp_path / "new")
