"""Writes sessions as Qwen Code does."""

import copy
import re
import shutil
import uuid

from support.recorders import Recorder
from support.transcripts import save


class Session(Recorder):
    def __init__(self, root, cwd, start):
        super().__init__(root, cwd, start)
        self.project = f"projects/{re.sub('[^A-Za-z0-9]', '-', self.cwd)}"
        self.place = f"{self.project}/chats/{self.session_id}.jsonl"
        self.branch = []
        """The records that lead to the present one."""

    @property
    def path(self):
        return self.root / self.place

    def record(self, kind, *parts, **members):
        record = {
            "uuid": str(uuid.uuid4()),
            "parentUuid": self.branch[-1]["uuid"] if self.branch else None,
            "sessionId": self.session_id,
            "timestamp": self.tick().isoformat(),
            "type": kind,
            "cwd": self.cwd,
            "gitBranch": "main",
        }
        if parts:
            record["message"] = {"role": "model" if kind == "assistant" else "user", "parts": parts}
        self.branch.append(record | members)
        save(self.path, self.branch[-1:])
        return self

    def system(self, subtype, **payload):
        return self.record("system", subtype=subtype, systemPayload=payload)

    def prompt(self, text, **members):
        return self.record("user", {"text": text}, **members)

    def reply(self, text):
        self.system("ui_telemetry", uiEvent={"response_text": text})
        return self.record("assistant", {"text": "Hm.", "thought": True}, {"text": text})

    def call(self, tool, arguments, response, **result):
        named = {"id": uuid.uuid4().hex, "name": tool}
        self.record("assistant", {"functionCall": {**named, "args": arguments}})
        self.system("ui_telemetry", uiEvent={"function_args": arguments})
        result = {"status": "error" if "error" in response else "success", **result}
        answer = {"functionResponse": {**named, "response": response}}
        return self.record("tool_result", answer, toolCallResult=result)

    def run(self, command, output, fails=False):
        report = (
            f"Directory: (root)\nOutput (stdout and stderr combined): {output}\n"
            f"Execution Error: (none)\nExit Code: {int(fails)}\nSignal: (none)"
        )
        response = {"error" if fails else "output": report}
        return self.call("run_shell_command", {"command": command}, response)

    def write(self, path):
        return self.call("write_file", {"file_path": str(path), "content": "x"}, {"output": ""})

    def read(self, path):
        return self.call("read_file", {"file_path": str(path)}, {"output": "x"})

    def rename(self, title, source="manual"):
        return self.system("custom_title", customTitle=title, titleSource=source)

    def rewind(self):
        while self.branch.pop()["type"] != "user":
            pass
        return self.system("rewind", truncatedCount=2)

    def compact(self, summary):
        kept = [record["message"] for record in self.branch[-2:] if "message" in record]
        history = [{"role": "user", "parts": [{"text": summary}]}, *kept]
        return self.system("chat_compression", compressedHistory=history)

    def delegate(self, task, answer):
        helper = copy.copy(self)
        helper.place = f"{self.project}/subagents/{self.session_id}/agent-{uuid.uuid4().hex}.jsonl"
        helper.branch = []
        self.now = helper.prompt(task).reply(answer).now
        return self.call("agent", {"prompt": task}, {"output": answer})

    def fork(self):
        fork = Session(self.root, self.cwd, self.tick())
        for record in self.branch:
            origin = {"sessionId": self.session_id, "messageUuid": record["uuid"]}
            fork.branch.append(record | {"sessionId": fork.session_id, "forkedFrom": origin})
        save(fork.path, fork.branch)
        return fork

    def delete(self):
        self.path.unlink()
        shutil.rmtree(self.root / self.project / "subagents" / self.session_id, ignore_errors=True)
