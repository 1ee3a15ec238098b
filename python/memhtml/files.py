"""Locking and replacing files so that a killed process leaves nothing half done."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memhtml._core import FileLock

DRAFT_NAME = ".memhtml-draft"
_POLL_SECONDS = 0.01


def create_private(path: str) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))


@contextmanager
def locked(path: str, *, wait: bool = True) -> Iterator[FileLock | None]:
    """Holds the lock on `path`. Yields None if another process has it and `wait` is off."""
    create_private(path)
    lock = FileLock(path)
    try:
        # Polling, unlike a blocking call, lets Ctrl-C through.
        while not (acquired := lock.try_acquire()) and wait:
            time.sleep(_POLL_SECONDS)
        yield lock if acquired else None
    finally:
        lock.close()


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Gives `path` its new content whole or not at all. Callers hold a lock that covers it."""
    folder, name = os.path.split(path)
    draft = os.path.join(folder, DRAFT_NAME)
    os.makedirs(folder, exist_ok=True)
    try:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        raise OSError(error.errno, error.strerror, os.path.join(folder, name)) from error


def read_if_present(path: str | os.PathLike[str]) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or below it, by spelling alone."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
