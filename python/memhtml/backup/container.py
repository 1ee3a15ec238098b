"""The backup file: a line with its format and checksum, and then gzipped lines of JSON.

It is no database, so it has no free pages to keep old text, and nothing in it can be run.
"""

import gzip
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from typing import Any

from memhtml.errors import ConflictError, NotFoundError, StorageError
from memhtml.shared import installation

FORMAT = 1
"""Raise this when a release that reads the present one would misread or drop something."""

_SIGNATURE = b"memhtml backup "
_HEADER = re.compile(_SIGNATURE + rb"(?P<format>\d{1,9}) (?P<checksum>\S*)")
_MOST_HEADER_BYTES = 256
_DRAFT_SUFFIX = ".memhtml-draft"
# The fastest level: a backup holds a snapshot open, which erasing text has to wait for.
_COMPRESSION = 1


def require_replaceable(path: str) -> None:
    """Fails unless a backup at this path would replace nothing, an empty file or a backup."""
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise NotFoundError(f"there is no folder {folder}")
    if not os.path.exists(path):
        return
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(_SIGNATURE)) in (_SIGNATURE, b""):
                return
    message = f"{path} exists and is no memhtml backup, so it was left untouched"
    raise ConflictError(message, ["name a new file"])


def write_records(path: str, records: Iterable[object]) -> None:
    """The file appears only when it is whole, and nobody else can read it at any time."""
    path, started_at = os.path.realpath(path), time.time()
    folder, name = os.path.split(path)
    descriptor, draft = tempfile.mkstemp(_DRAFT_SUFFIX, f".{name}.", folder)
    try:
        with open(descriptor, "w+b") as file:
            start = file.write(_header(hashlib.sha256().hexdigest()))
            with gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) as lines:
                for record in records:
                    lines.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
            file.seek(start)
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            file.write(_header(checksum))
            file.flush()
            os.fsync(file.fileno())
        require_replaceable(path)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
    _remove_abandoned_drafts(folder, name, before=started_at)


@contextmanager
def read_records(path: str) -> Iterator[Iterator[Any]]:
    """Lends the records of a file whose format is ours and whose checksum is right."""
    if not os.path.exists(path):
        raise NotFoundError(f"there is no file {path}")
    foreign = StorageError(f"{path} is no memhtml backup", ["memhtml backup <file>"])
    if not os.path.isfile(path):
        raise foreign
    with open(path, "rb") as file:
        line = file.readline(_MOST_HEADER_BYTES)
        if not (header := _HEADER.match(line)):
            raise foreign
        if (version := int(header["format"])) > FORMAT:
            raise too_new(path, f"format {version}; this one reads up to {FORMAT}")
        if line != _header(hashlib.file_digest(file, "sha256").hexdigest()):
            raise damaged(path, "its checksum is wrong, so it was cut short or changed")
        file.seek(len(line))
        with gzip.GzipFile(fileobj=file, mode="rb") as lines:
            yield map(json.loads, lines)


def damaged(path: str, reason: str) -> StorageError:
    """The refusal of a file that is not as it was written."""
    message = f"{path} is damaged: {reason}. Nothing was restored"
    return StorageError(message, ["copy the file again, or make a new backup"])


def too_new(path: str, reason: str) -> StorageError:
    """The refusal of a file that this release cannot read in full."""
    message = f"{path} was written by a newer memhtml ({reason}). Nothing was restored"
    return StorageError(message, [installation.UPGRADE])


def _header(checksum: str) -> bytes:
    return _SIGNATURE + f"{FORMAT} {checksum}\n".encode()


def _remove_abandoned_drafts(folder: str, name: str, *, before: float) -> None:
    """A killed backup leaves its draft, with text that may have been forgotten since."""
    for draft in glob(os.path.join(escape(folder), f".{escape(name)}.*{_DRAFT_SUFFIX}")):
        with suppress(OSError):
            if os.path.getmtime(draft) < before:
                os.unlink(draft)
