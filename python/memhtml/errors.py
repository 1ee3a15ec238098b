"""The failures that memhtml names, with the npm tool's codes."""

from collections.abc import Sequence
from typing import Literal

UsageCode = Literal[
    "ERR_UNKNOWN_COMMAND",
    "ERR_MISSING_ARGUMENT",
    "ERR_INVALID_FLAG",
    "ERR_UNEXPECTED_ARGUMENT",
    "ERR_REPO_REQUIRED",
    "ERR_UNKNOWN_HOST",
    "ERR_UNKNOWN_HOOK_EVENT",
]
RuntimeCode = Literal[
    "ERR_PATH_NOT_FOUND",
    "ERR_INVALID_MEMORY",
    "ERR_DUPLICATE_CONTENT",
    "ERR_WRITE_CONFLICT",
    "ERR_DIRTY_TREE",
    "ERR_MODEL_UNAVAILABLE",
    "ERR_STORAGE",
    "ERR_GIT",
    "ERR_UNKNOWN",
]


class MemhtmlError(Exception):
    """A failure whose message names the cause, with what to try next."""

    exit_code = 1

    def __init__(
        self, code: RuntimeCode | UsageCode, message: str, suggestions: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.suggestions = list(suggestions)


class UsageError(MemhtmlError):
    """The call itself is wrong, so repeating it cannot help."""

    exit_code = 2


def explain(error: Exception) -> MemhtmlError:
    """Any exception as a named failure."""
    if isinstance(error, MemhtmlError):
        return error
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        return MemhtmlError("ERR_STORAGE", f"{error.strerror or error}{place}")
    return MemhtmlError("ERR_UNKNOWN", f"unexpected {type(error).__name__}: {error}")


def invalid_memory(reason: str, suggestions: Sequence[str] = ("memhtml manifest",)) -> MemhtmlError:
    return MemhtmlError("ERR_INVALID_MEMORY", f"invalid memory: {reason}", suggestions)
