"""Writes sessions as GitHub Copilot CLI does."""

import json
import shutil
import uuid

from support.recorders import Recorder
from support.transcripts import save


def new_id():
    return str(uuid.uuid4())


class Session(Recorder):
    cuts_on_rewind = True

    def __init__(self, root, cwd, start):
        super().__init__(root, cwd, start)
        self.events = []
        context = {"cwd": self.cwd, "gitRoot": self.cwd, "branch": "main"}
        started = {"sessionId": self.session_id, "startTime": start.isoformat(), "context": context}
        self.event("session.start", started)

    @property
    def folder(self):
        return self.root / "session-state" / self.session_id

    @property
    def path(self):
        return self.folder / "events.jsonl"

    def event(self, kind, data, **members):
        parent = self.events[-1]["id"] if self.events else None
        members |= {"id": new_id(), "timestamp": self.tick().isoformat(), "parentId": parent}
        self.events.append({"type": kind, "data": data, **members})
        save(self.path, self.events[-1:])
        return self

    def prompt(self, text, **data):
        self.event("system.message", {"role": "system", "content": "You are a terminal agent."})
        sent = (
            f"<current_datetime>today</current_datetime>\n\n{text}\n\n<reminder>Hurry.</reminder>"
        )
        return self.event("user.message", {"content": text, "transformedContent": sent, **data})

    def reply(self, text):
        self.event("assistant.turn_start", {"turnId": "0"})
        self.event("assistant.message", {"messageId": new_id(), "content": text})
        return self.event("assistant.turn_end", {"turnId": "0"})

    def call(self, tool, arguments, output="Done.", **ending):
        call = {"toolCallId": new_id()}
        request = {**call, "name": tool, "arguments": arguments}
        self.event("assistant.message", {"content": "", "toolRequests": [request]})
        self.event("tool.execution_start", {**call, "toolName": tool, "arguments": arguments})
        result = {"content": output, "detailedContent": output}
        return self.event(
            "tool.execution_complete", {**call, "success": True, "result": result, **ending}
        )

    def run(self, command, output, fails=False):
        note = f"<shellId: 0 completed with exit code {int(fails)}>"
        return self.call("bash", {"command": command}, f"{output}\n{note}")

    def write(self, path):
        return self.call("create", {"path": str(path), "file_text": "x = 1\n"})

    def read(self, path):
        return self.call("view", {"path": str(path)}, "1. x = 1")

    def rename(self, title):
        return self.describe(f"name: {json.dumps(title, ensure_ascii=False)}\nuser_named: true")

    def describe(self, lines):
        text = f"id: {self.session_id}\ncwd: {self.cwd}\n{lines}\nsummary_count: 0\n"
        (self.folder / "workspace.yaml").write_text(text, encoding="utf-8")
        return self

    def rewind(self):
        prompts = (
            place
            for place, event in enumerate(self.events)
            if event["type"] == "user.message" and "agentId" not in event
        )
        return self._rewrite(self.events[: max(prompts)])

    def compact(self, summary):
        self.event("session.compaction_start", {"trigger": "manual"})
        return self.event("session.compaction_complete", {"summaryContent": summary})

    def delegate(self, task, answer):
        call = {"toolCallId": (agent := new_id())}
        arguments = {"prompt": task, "agent_type": "task"}
        self.event("tool.execution_start", {**call, "toolName": "task", "arguments": arguments})
        self.event("subagent.started", call, agentId=agent)
        instruction = {"content": task, "source": f"agent-{self.session_id}"}
        self.event("user.message", instruction, agentId=agent)
        self.event("assistant.message", {"content": answer}, agentId=agent)
        self.event("subagent.completed", call, agentId=agent)
        return self.event(
            "tool.execution_complete", {**call, "success": True, "result": {"content": answer}}
        )

    def fork(self):
        fork = Session(self.root, self.cwd, self.tick())
        note = f'Forked from "A (b)" ({self.session_id}) as "A (b) (fork)" ({fork.session_id}).'
        fork._rewrite([*fork.events, *self.events[1:]])
        return fork.event("session.info", {"infoType": "fork", "message": note})

    def delete(self):
        shutil.rmtree(self.folder)

    def _rewrite(self, events):
        """In place, so that the inode stays."""
        self.events = events
        self.path.write_bytes(b"")
        save(self.path, events)
        return self
