"""Writes sessions as Augment's auggie does."""

import copy
import json
import uuid

from support.recorders import Recorder

EMAIL = "ibis@example.com"


def text_node(text):
    return {"id": 1, "type": 0, "text_node": {"content": text}}


def ide_state(*folders, terminal):
    state = {
        "workspace_folders": [{"repository_root": "/", "folder_root": each} for each in folders],
        "current_terminal": {"terminal_id": 0, "current_working_directory": terminal},
    }
    return {"id": 2, "type": 4, "ide_state_node": state}


class Session(Recorder):
    """A request and its response are one item, so a step may complete the item before it."""

    cuts_on_rewind = True

    def __init__(self, root, cwd, start):
        super().__init__(root, cwd, start)
        self.history, self._subagents = [], []
        self.members = {
            "created": start.isoformat(),
            "title": "New Chat",
            "agentState": {"userGuidelines": "Always quack twice.", "userEmail": EMAIL},
        }

    @property
    def path(self):
        return self.root / "sessions" / f"{self.session_id}.json"

    def save(self, path=None):
        document = {"sessionId": self.session_id, "chatHistory": self.history, **self.members}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(document | {"modified": self.now.isoformat()}, indent=2)
        (path or self.path).write_text(text)
        return self

    def request(self, message, *nodes, **members):
        exchange = {
            "request_message": message,
            "response_text": "",
            "request_id": str(uuid.uuid4()),
            "request_nodes": list(nodes),
            "response_nodes": [],
        }
        place = {"sequenceId": len(self.history) + 1, "finishedAt": self.tick().isoformat()}
        self.history.append({"exchange": exchange, "completed": True, **place, **members})
        return self.save()

    def respond(self, text="", **node):
        if self.history[-1]["exchange"]["response_nodes"]:
            self.request("")
        at = int(self.now.timestamp() * 1000)
        blank = {"id": 1, "content": text, "tool_use": None, "thinking": None, "timestamp_ms": at}
        thought = blank | {"type": 8, "content": "", "thinking": {"summary": "A tapir wonders."}}
        self.history[-1]["exchange"] |= {
            "response_text": text,
            "response_nodes": [thought, blank | node],
        }
        return self.save()

    def prompt(self, text):
        return self.request(text, text_node(text), ide_state(self.cwd, terminal=self.cwd))

    def reply(self, text):
        return self.respond(text, type=0)

    def call(self, tool, arguments, output="Done.", is_error=False):
        call = {"tool_use_id": str(uuid.uuid4())}
        self.respond(
            type=5, tool_use=call | {"tool_name": tool, "input_json": json.dumps(arguments)}
        )
        result = call | {"content": output, "is_error": is_error}
        return self.request("", {"id": 1, "type": 1, "tool_result_node": result})

    def run(self, command, output, fails=False):
        result = (
            "Here are the results from executing the command.\n"
            f"<return-code>\n{int(fails)}\n</return-code>\n<output>\n{output}\n</output>"
        )
        return self.call("launch-process", {"command": command, "cwd": self.cwd}, result)

    def write(self, path):
        return self.call("save-file", {"path": str(path), "file_content": "x = 1\n"})

    def read(self, path):
        return self.call("view", {"path": str(path), "type": "file"})

    def rename(self, title):
        self.members["customTitle"] = title
        return self.save()

    def rewind(self):
        self.save(self.path.with_stem(f"{self.session_id}-backup1"))
        while not self.history.pop()["exchange"]["request_message"]:
            pass
        return self.save()

    def compact(self, summary):
        node = {"id": 1, "type": 10, "history_summary_node": {"summary_text": summary}}
        return self.request(summary, node, isHistorySummary=True).reply("Ok.")

    def delegate(self, task, answer):
        subagent = Session(self.root, self.cwd, self.tick())
        subagent.members["parentConversationId"] = self.session_id
        self._subagents.append(subagent.prompt(task).reply(answer).path.name)
        return self.call("sub-agent-explore", {"action": "run", "instruction": task}, answer)

    def fork(self):
        fork = Session(self.root, self.cwd, self.tick())
        fork.history = copy.deepcopy(self.history)
        return fork.save()

    def delete(self):
        for name in (self.path.name, *self._subagents):
            self.path.with_name(name).unlink()
