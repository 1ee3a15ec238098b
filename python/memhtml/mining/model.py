"""What mining deals in: turns in, facts out."""

import hashlib
import unicodedata
from typing import Literal, NamedTuple

Tag = Literal["invariant", "pattern", "gotcha", "convention"]
SCHEMAS: dict[str, str] = {
    "invariant": "domain-invariants",
    "pattern": "recurring-patterns",
    "gotcha": "operational-gotchas",
    "convention": "conventions",
}
"""Each tag's curated type. Of a line's two tags, the earlier here decides."""
MAX_OBSERVATION_CHARS = 240


class TypedTurn(NamedTuple):
    at: int
    session_id: str
    uuid: str
    text: str


class Fact(NamedTuple):
    id: str
    tag: str
    key: str
    observation: str
    ts: str
    session_id: str
    turn_uuid: str


def signal_id(tag: str, key: str, observation: str) -> str:
    """A pattern is its key: which sentence last named it does not matter."""
    wording = "" if tag == "pattern" else " ".join(observation.lower().split()).rstrip(".!")
    content = unicodedata.normalize("NFC", f"{tag}\n{key}\n{wording}").encode(errors="replace")
    return f"sig-{hashlib.sha256(content).hexdigest()[:12]}"
