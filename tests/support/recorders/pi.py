"""Writes sessions as Pi does."""

import json
import re
import uuid

from support.recorders import Recorder
from support.transcripts import save


def _iso(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _text(text):
    return [{"type": "text", "text": text}]


class Session(Recorder):
    def __init__(self, root, cwd, start, *, flat=False, **header):
        super().__init__(root, cwd, start)
        name = f"{re.sub('[:.]', '-', _iso(start))}_{self.session_id}.jsonl"
        project = re.sub(r"[/\\:]", "-", self.cwd.removeprefix("/"))
        self.place = name if flat else f"sessions/--{project}--/{name}"
        self.branch = []
        """The entries that lead to the present one."""
        own = {"id": self.session_id, "timestamp": _iso(start), "cwd": self.cwd}
        save(self.path, [{"type": "session", "version": 3, **own, **header}])
        if "parentSession" not in header:
            self.entry("model_change", provider="mock", modelId="mock")

    @property
    def path(self):
        return self.root / self.place

    def entry(self, kind, **members):
        parent = self.branch[-1]["id"] if self.branch else None
        own = {"id": uuid.uuid4().hex[:8], "parentId": parent, "timestamp": _iso(self.tick())}
        self.branch.append({"type": kind, **own, **members})
        save(self.path, self.branch[-1:])
        return self

    def message(self, role, **members):
        return self.entry("message", message={"role": role, **members})

    def prompt(self, text):
        return self.message("user", content=_text(text))

    def reply(self, text):
        return self.message(
            "assistant", content=[{"type": "thinking", "thinking": "Hm."}, *_text(text)]
        )

    def call(self, tool, arguments, output="", *, fails=False):
        call = {"type": "toolCall", "id": uuid.uuid4().hex, "name": tool, "arguments": arguments}
        self.message("assistant", content=[call], stopReason="toolUse")
        return self.message(
            "toolResult", toolCallId=call["id"], toolName=tool, content=_text(output), isError=fails
        )

    def run(self, command, output, fails=False):
        return self.call("bash", {"command": command}, output, fails=fails)

    def write(self, path):
        return self.call("write", {"path": str(path), "content": "x"})

    def read(self, path):
        return self.call("read", {"path": str(path)})

    def rename(self, title):
        return self.entry("session_info", name=title)

    def rewind(self):
        while self.branch.pop().get("message", {}).get("role") != "user":
            pass
        return self

    def compact(self, summary):
        kept = [entry["message"] for entry in self.branch[-2:] if "message" in entry]
        return self.entry("compaction", summary=summary, retainedTail=kept)

    def fork(self, cwd=None):
        fork = Session(self.root, cwd or self.cwd, self.tick(), parentSession=str(self.path))
        fork.branch = list(self.branch)
        save(fork.path, self.branch)
        return fork

    def delete(self):
        self.path.unlink()

    def rewrite(self, change):
        """Replaces each line with what `change` makes of it."""
        lines = [change(json.loads(line)) for line in self.path.read_bytes().splitlines()]
        self.delete()
        save(self.path, lines)
