"""OpenCode's three generations: a tree of files, tables of parts, and a table of whole messages."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

from support.recorders import Recorder

_TIMES = "time_created INTEGER NOT NULL, time_updated INTEGER NOT NULL"
_SESSION = f"id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, revert TEXT, {_TIMES}"
_ROW = f"id TEXT PRIMARY KEY, session_id TEXT NOT NULL, {_TIMES}"
_COLUMNS = {
    "account": "access_token TEXT",
    "session": _SESSION,
    "session_v2": f"{_SESSION}, fork_session_id TEXT",
    "message": f"{_ROW}, data TEXT NOT NULL",
    "part": f"{_ROW}, message_id TEXT NOT NULL, data TEXT NOT NULL",
    "session_message": f"{_ROW}, type TEXT NOT NULL, seq INTEGER NOT NULL, data TEXT NOT NULL",
}
_numbers = count()


def _new_id(kind):
    return f"{kind}_d8{next(_numbers):010x}86SVbli64I0l7T"


def text(words, **members):
    return {"type": "text", "text": words, **members}


class Session(Recorder):
    """The second generation. The others differ only in how they save."""

    cuts_on_rewind = True
    database = "opencode.db"
    tables = ("account", "session", "message", "part", "session_message")

    def __init__(self, root, cwd, start):
        super().__init__(root, cwd, start)
        self.session_id, self.messages, self._children = _new_id("ses"), [], []
        self.facts = {"title": "New session - 2026-08-01T09:00:00.000Z", "revert": None}
        self.parent_id, self.fork_of, self.created = None, None, self._millisecond()

    @property
    def path(self):
        return self.root / self.database

    def prompt(self, words, *more_parts):
        if revert := self.facts["revert"]:
            ids = [message["id"] for message in self.messages]
            del self.messages[ids.index(revert["messageID"]) :]
            self.facts["revert"] = None
        return self.add("user", text(words), *more_parts)

    def reply(self, words):
        return self.add("assistant", {"type": "step-start"}, text(words), {"type": "step-finish"})

    def run(self, command, output, fails=False):
        return self.call("bash", {"command": command}, output=output, metadata={"exit": int(fails)})

    def write(self, path):
        return self.call("write", {"filePath": str(path), "content": "x"})

    def read(self, path):
        return self.call("read", {"filePath": str(path)})

    def call(self, tool, arguments, **state):
        state = {"status": "completed", "input": arguments} | state
        return self.add(
            "assistant", {"type": "tool", "tool": tool, "callID": "call_0", "state": state}
        )

    def rename(self, title):
        self.facts["title"] = title
        return self.save()

    def rewind(self):
        prompts = [message for message in self.messages if message["role"] == "user"]
        self.facts["revert"] = {"messageID": prompts[-1]["id"]}
        return self.save()

    def compact(self, summary, overflow=False):
        self.add("user", {"type": "compaction", "auto": True, "overflow": overflow})
        return self.add("assistant", text(summary), summary=True)

    def delegate(self, task, answer):
        self.subagent().prompt(task).reply(answer)
        return self.call("task", {"prompt": task}, output=answer)

    def subagent(self):
        self._children.append(child := type(self)(self.root, self.cwd, self.now))
        child.parent_id = self.session_id
        return child

    def fork(self):
        fork = type(self)(self.root, self.cwd, self.tick())
        fork.fork_of = self.session_id
        for message in self.messages:
            parts = [part | {"id": _new_id("prt")} for part in message["parts"]]
            fork.messages.append(message | {"id": _new_id("msg"), "parts": parts})
        return fork.save()

    def copy_as(self, generation, database=None):
        """The same session under the same ids, as an upgrade leaves it."""
        copy = generation(self.root, self.cwd, self.now)
        vars(copy).update(vars(self), messages=[*self.messages], facts={**self.facts})
        copy.database = database or self.database
        return copy.save()

    def delete(self):
        for session in [self, *self._children]:
            session.root = self.root
            session.remove()

    def add(self, role, *parts, **members):
        now = self._millisecond()
        time = {"created": now} | ({"completed": now + 1} if role == "assistant" else {})
        parts = [part | {"id": _new_id("prt")} for part in parts]
        message = {"id": _new_id("msg"), "role": role, "time": time, "parts": parts}
        self.messages.append(message | members)
        return self.save()

    def _millisecond(self):
        return int(self.tick().timestamp() * 1000)

    @contextmanager
    def connect(self):
        self.root.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as db, db:
            db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
            for table in self.tables:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({_COLUMNS[table]})")
            yield db

    def remove(self):
        with self.connect() as db:
            for table in self.tables[1:]:
                column = "session_id" if "session_id TEXT NOT" in _COLUMNS[table] else "id"
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", [self.session_id])

    def save(self):
        self.remove()
        with self.connect() as db:
            for table, row in self.rows():
                values = [json.dumps(each) if isinstance(each, dict) else each for each in row]
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
        return self

    def own_row(self):
        facts = self.facts["title"], self.facts["revert"]
        return self.session_id, self.parent_id, self.cwd, *facts, self.created, self.created

    def rows(self):
        yield "session", self.own_row()
        for message in self.messages:
            place = (self.session_id, *[message["time"]["created"]] * 2)
            yield "message", (message["id"], *place, _without(message, "id", "parts"))
            for part in message["parts"]:
                yield "part", (part["id"], *place, message["id"], _without(part, "id"))


class LatestSession(Session):
    """The third generation."""

    tables = ("account", "session_v2", "session_message")

    def rows(self):
        yield "session_v2", (*self.own_row(), self.fork_of)
        for seq, message in enumerate(self.messages):
            place = (self.session_id, *[message["time"]["created"]] * 2)
            kind, data = _whole(message)
            yield "session_message", (message["id"], *place, kind, seq, data)


class TreeSession(Session):
    """The first generation."""

    def __init__(self, root, cwd, start):
        super().__init__(root, cwd, start)
        self._written = {}

    @property
    def path(self):
        return self.root / "storage/session/project" / f"{self.session_id}.json"

    def remove(self):
        self.path.unlink()
        shutil.rmtree(self.root / "storage/message" / self.session_id)

    def save(self):
        own = {"id": self.session_id, "parentID": self.parent_id, "directory": self.cwd}
        own |= self.facts | {"time": {"created": self.created}}
        files = {f"session/project/{self.session_id}.json": own}
        for message in self.messages:
            files[f"message/{self.session_id}/{message['id']}.json"] = _without(message, "parts")
            files |= {f"part/{message['id']}/{part['id']}.json": part for part in message["parts"]}
        files = {name: json.dumps(content, indent=2) for name, content in files.items()}
        for name in self._written.keys() - files.keys():
            (self.root / "storage" / name).unlink()
        for name, content in files.items() - self._written.items():
            (path := self.root / "storage" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        self._written = files
        return self


def _without(members, *names):
    return {name: value for name, value in members.items() if name not in names}


def _whole(message):
    """A message's type and data in the third generation."""
    time, parts = {"time": message["time"]}, message["parts"]
    if message.get("summary") is True or parts[0]["type"] == "compaction":
        return "compaction", time | {"summary": parts[0].get("text", "")}
    if message["role"] == "assistant":
        kept = [part for part in parts if not part["type"].startswith("step-")]
        return "assistant", time | {"content": list(map(_content, kept))}
    return message["role"], time | _without(parts[0], "id", "type")


def _content(part):
    if part["type"] != "tool":
        return _without(part, "id")
    state = _without(part["state"], "output")
    state["content"] = [text(part["state"].get("output", ""))]
    state["input"] = {
        "path" if name == "filePath" else name: value for name, value in state["input"].items()
    }
    if "error" in state:
        state["error"] = {"type": "unknown", "message": state["error"]}
    name = {"bash": "shell", "task": "subagent"}.get(part["tool"], part["tool"])
    return {"type": "tool", "id": part["callID"], "name": name, "state": state}
