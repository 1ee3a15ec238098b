"""Makes transcripts and memories. Words follow Zipf's law, and no two sessions are alike."""

import hashlib
import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

COMMON_WORDS = "the to a test and fix of file commit in error is for build checkpoint".split()
RULES = ["Always run {} before committing.", "Never edit {}.py by hand.", "We decided on {}."]


class Writer:
    def __init__(self, seed: int = 0, alphabet: str = "etaoinshrdlucmfw", gap: str = " ") -> None:
        self._chance, self._gap = random.Random(seed), gap
        lengths = (3, 9) if gap else (1, 3)
        made = (
            "".join(self._chance.choices(alphabet, k=self._chance.randint(*lengths)))
            for _ in range(50_000)
        )
        self._words = [*COMMON_WORDS, *made]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))
        self._output = "\n".join(f'    {self.text(3)} = "{self.text(4)}";' for _ in range(20_000))

    def text(self, words: int) -> str:
        return self._gap.join(self._chance.choices(self._words, cum_weights=self._weights, k=words))

    def prompt(self) -> str:
        """A few of them state a rule."""
        rule = (
            self._chance.choice(RULES).format(self.text(1)) if self._chance.random() < 0.03 else ""
        )
        return f"{self.text(25)}. {rule}"

    def exchange(self, session_id: str, cwd: str, at: datetime) -> str:
        """A prompt, some tool calls and a reply: about 2% of it is dialogue."""
        envelope = {"sessionId": session_id, "cwd": cwd, "timestamp": at.isoformat()}
        records = (
            envelope | {"type": role, "uuid": self.uuid(), "message": {"content": content}}
            for role, content in self._messages(cwd)
        )
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def _messages(self, cwd: str) -> Iterator[tuple[str, object]]:
        yield "user", self.prompt()
        for _ in range(5):
            call, path = self.uuid(), f"{cwd}/src/{self.text(1)}.py"
            yield (
                "assistant",
                [{"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": path}}],
            )
            start = self._chance.randrange(len(self._output))
            output = self._output[start : start + self._chance.randrange(12_000)]
            yield "user", [{"type": "tool_result", "tool_use_id": call, "content": output}]
        yield "assistant", [{"type": "text", "text": self.text(90)}]


def grow_file(
    writer: Writer, path: Path, size: float, cwd: str = "/work/app", session_id: str = ""
) -> None:
    """Appends exchanges of about `size` bytes. A small size gives one prompt."""
    path.parent.mkdir(parents=True, exist_ok=True)
    at, written = datetime.now(UTC) - timedelta(days=1), 0
    with path.open("a", encoding="utf-8") as file:
        while written < size:
            at += timedelta(seconds=1)
            exchange = writer.exchange(session_id or path.stem, cwd, at)
            written += file.write(
                exchange if size > 1000 else exchange[: exchange.index("\n") + 1] * 4
            )


def make_tree(
    root: Path, files: int, size: float, writer: Writer | None = None, cwd: str = ""
) -> Path:
    writer = writer or Writer()
    for number in range(files):
        project = f"app{number % 50}"
        path = root / "projects" / f"-work-{project}" / f"{writer.uuid()}.jsonl"
        grow_file(writer, path, size / files, cwd or f"/work/{project}")
    return root


def make_memories(store: Path, count: int) -> None:
    writer = Writer()
    for number in range(count):
        claim, rest = f"{writer.text(12)} {number}.", writer.text(60)
        metas = {
            "type": "semantic",
            "status": "active",
            **dict.fromkeys(("created", "updated"), f"2026-{number % 12 + 1:02}-01T10:00:00Z"),
            "content-hash": f"sha256:{hashlib.sha256(f'{claim} {rest}'.encode()).hexdigest()}",
            "tag": f"topic{number % 40}",
        }
        head = "".join(f'<meta name="memhtml-{k}" content="{v}">\n' for k, v in metas.items())
        path = store / "resources" / metas["tag"] / f"m{number}.html"
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            f'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            f"<title>{writer.text(5)}</title>\n{head}</head>\n<body>\n<article>\n"
            f"<p><mark>{claim}</mark> {rest}</p>\n</article>\n</body>\n</html>\n"
        )
