"""Gemini CLI's log of changes to a list of messages, as version 0.72 writes it."""

import hashlib
import json
import shutil
import uuid
from pathlib import PurePath

from support.recorders import Recorder

ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
CONTEXT_ID = "d04923d38bb0f6017037e74183378ef4"


class Session(Recorder):
    def __init__(self, root, cwd, start, *, imported=None):
        super().__init__(root, cwd, start)
        self.slug, self.messages = PurePath(self.cwd).name, []
        self._name = f"session-{start:%Y-%m-%dT%H-%M}-{self.session_id[:8]}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.marker.exists():
            self.marker.write_text(self.cwd, encoding="utf-8")
        self.header = self._header(self.session_id, "main")
        self.append(self.header)
        context = f"<session_context>\n- **Workspace Directories:**\n  - {cwd}\n</session_context>"
        for message in imported or [self.message("user", [{"text": context}], id=CONTEXT_ID)]:
            self.record(message)

    @property
    def path(self):
        return self.root / "tmp" / self.slug / "chats" / self._name

    @property
    def marker(self):
        return self.path.parents[1] / ".project_root"

    def append(self, *records, path=None):
        with (path or self.path).open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        return self

    def message(self, kind, content, **fields):
        made = {"id": str(uuid.uuid4()), "timestamp": self._time(), "type": kind}
        return made | {"content": content} | fields

    def record(self, message):
        self.messages.append(message)
        return self.append(message, {"$set": {"lastUpdated": message["timestamp"]}})

    def copy_of(self, message):
        """As the model's history has it, under a new id and time."""
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else list(content)
        for call in message.get("toolCalls", ()):
            parts.append({"functionCall": {key: call[key] for key in ("id", "name", "args")}})
        return self.message(message["type"], parts)

    def prompt(self, text, **fields):
        parts = [{"text": text}] if isinstance(text, str) else text
        return self.record(self.message("user", parts, **fields))

    def reply(self, text):
        return self.record(self.message("gemini", text, thoughts=[], model="gemini-2.5-flash"))

    def call(self, tool, arguments, output, status="success"):
        call = {"id": f"{tool}__{uuid.uuid4().hex[:8]}", "name": tool, "args": arguments}
        response = {"output" if status == "success" else "error": output}
        result = [{"functionResponse": {"id": call["id"], "name": tool, "response": response}}]
        message = self.reply("").messages[-1]
        for state in ({"status": "scheduled"}, {"status": status, "result": result}):
            message["toolCalls"] = [call | state | {"timestamp": self._time()}]
            self.append(message)
        return self.prompt(result)

    def run(self, command, output, fails=False):
        report = f"Output: {output}" + "\nExit Code: 1" * fails + "\nProcess Group PGID: 77"
        wrapped = f"<untrusted_context>\n{report}\n</untrusted_context>"
        return self.call("run_shell_command", {"command": command}, wrapped)

    def write(self, path):
        return self.call("write_file", {"file_path": str(path), "content": "x"}, "Written.")

    def read(self, path):
        return self.call("read_file", {"file_path": str(path)}, "x")

    def rename(self, title):
        return self.append({"$set": {"summary": title}})

    def rewind(self):
        place = self._last_prompt()
        self.append({"$rewindTo": self.messages[place]["id"]})
        del self.messages[place:]
        return self

    def compact(self, summary):
        """Keeps the last exchange."""
        place = self._last_prompt()
        kept, removed = self.messages[place:], self.messages[1:]
        self.append({"$set": {"sessionId": self.session_id}})
        del self.messages[1:]
        self.prompt(f"<state_snapshot>\n{summary}\n</state_snapshot>")
        self.record(self.message("gemini", [{"text": ACKNOWLEDGEMENT}]))
        for message in kept:
            self.record(self.copy_of(message))
        return self.append({"$patch": {"removeIds": [message["id"] for message in removed]}})

    def delegate(self, task, answer):
        own_id = str(uuid.uuid4())
        (folder := self.path.with_name(self.session_id)).mkdir(exist_ok=True)
        self.append(
            self._header(own_id, "subagent"),
            self.message("user", [{"text": task}]),
            self.message("gemini", answer),
            {"$set": {"summary": answer}},
            path=folder / f"{own_id}.jsonl",
        )
        return self.call("invoke_agent", {"agent_name": "generalist", "prompt": task}, answer)

    def fork(self):
        """As `--session-file` does."""
        notice = self.message("info", f"Imported session from {self.path}", id="import-1")
        imported = [notice, *map(dict, self.messages)]
        fork = Session(self.root, self.cwd, self.tick(), imported=imported)
        return fork.append({"$patch": {"removeIds": [fork.messages.pop(0)["id"]]}})

    def delete(self):
        self.path.unlink()
        shutil.rmtree(self.path.with_name(self.session_id), ignore_errors=True)

    def _header(self, session_id, kind):
        project_hash = hashlib.sha256(self.cwd.encode()).hexdigest()
        header = {"sessionId": session_id, "projectHash": project_hash}
        return header | {"startTime": self._time(), "kind": kind}

    def _last_prompt(self):
        return max(
            place
            for place, message in enumerate(self.messages)
            if message["type"] == "user" and "text" in message["content"][0]
        )

    def _time(self):
        return self.tick().isoformat(timespec="milliseconds").replace("+00:00", "Z")
