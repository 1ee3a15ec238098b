"""What a memory is."""

from collections.abc import Sequence
from typing import NamedTuple

MEMORY_TYPES = (
    *("episodic", "semantic", "procedural", "agent_insight", "user_preference"),
    *("error_pattern", "verdict", "precedent", "arc"),
)
READABLE_TYPES = (*MEMORY_TYPES, "task")
"""The npm tool also writes tasks."""
SESSION_ENTITY = "session:"
"""Names each origin of a memory that has several."""


class Origin(NamedTuple):
    """Where in an agent's history something happened."""

    session_id: str
    prompt_id: str | None = None
    turn_uuid: str | None = None


class Draft(NamedTuple):
    """A memory to be written: a claim with paragraphs, or else an article's HTML."""

    title: str
    memory_type: str
    claim: str | None = None
    body: Sequence[str] = ()
    article_html: str | None = None
    tags: Sequence[str] = ()
    entities: Sequence[str] = ()
    workspace: str | None = None
    importance: int | None = None
    confidence: float | None = None
    author: str | None = None


class Edge(NamedTuple):
    rel: str
    href: str


class Memory(NamedTuple):
    title: str
    metas: dict[str, str]
    """By name, without the `memhtml-` prefix."""
    tags: list[str]
    entities: list[str]
    edges: list[Edge]
    gist: str
    body: str
    disclosure: str
    """What `recall` shows: the claim, summaries, definitions and citations."""
    html: str
    content_hash: str
    event_at: str | None

    @property
    def confidence(self) -> float | None:
        return self._number("confidence", 0, 1)

    @property
    def importance(self) -> int | None:
        value = self._number("importance", 1, 10)
        return int(value) if value and value.is_integer() else None

    @property
    def sessions(self) -> list[str]:
        named = [
            e.removeprefix(SESSION_ENTITY) for e in self.entities if e.startswith(SESSION_ENTITY)
        ]
        return list(dict.fromkeys(filter(None, [self.metas.get("session"), *named])))

    def _number(self, name: str, lowest: int, highest: int) -> float | None:
        try:
            value = float(self.metas.get(name, "nan"))
        except ValueError:
            return None
        return value if lowest <= value <= highest else None
