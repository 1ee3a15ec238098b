"""A file of a host's settings, which is edited in memory and then saved whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memhtml import settings
from memhtml.errors import ConflictError, StorageError
from memhtml.hosts import Host
from memhtml.hosts.wiring import SettingsFile
from memhtml.setup import json_text
from memhtml.setup.values import Keys, value_at
from memhtml.shared.files import read_if_present, replace_file

_BOM = "\ufeff"


def path_of(host: Host, file: SettingsFile) -> str:
    """Where the host looks for it, in this environment."""
    if file.unless_moved and not any(settings.is_set(each.name) for each in host.folder_variables):
        return settings.absolute(file.unless_moved)
    return os.path.join(settings.folder_of(host), file.name)


class SettingsDocument:
    """The file's text, and what it means. One that is not there has no settings."""

    def __init__(self, path: str, file: SettingsFile) -> None:
        self.path = path
        self._syntax = file.syntax
        with self._refusing("read"):
            self._original = read_if_present(path)
            text = (self._original or b"").decode()
            self._bom = _BOM * text.startswith(_BOM)
            self._newline = "\r\n" if "\r\n" in text else "\n"
            self._become(text.removeprefix(_BOM))
        self._original_text = self.text
        self.exists = self._original is not None

    @property
    def is_read_only(self) -> bool:
        """Replacing the file would get round its mode, so that is asked too."""
        target = os.path.realpath(self.path)
        folder = os.path.dirname(target)
        if os.path.isdir(folder) and not os.access(folder, os.W_OK):
            return True
        return self._original is not None and not (
            os.access(target, os.W_OK) and os.stat(target).st_mode & stat.S_IWUSR
        )

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        return value_at(self._settings, keys)

    def container(self, keys: Keys, kind: type) -> Any:
        """The table or list there, or an empty one. Anything else in its place is refused."""
        with self._refusing("read"):
            if (found := self.get(keys)) is not None and not isinstance(found, kind):
                what = "a list" if kind is list else "a table"
                raise ValueError(f"{'.'.join(map(str, keys))} is not {what}")
        return found or kind()

    def put(self, keys: Keys, value: object) -> None:
        """Replaces a value, or adds it to a container that is there."""
        with self._refusing("change"):
            if self._syntax == "toml":
                from memhtml.setup import toml_text

                self._become(toml_text.put(self.text, keys, value, self._newline))
            else:
                self._become(json_text.put(self.text, keys, value, self._newline))
        self.exists = True

    def remove(self, keys: Keys) -> None:
        """Takes out a value that is there."""
        with self._refusing("change"):
            if self._syntax == "toml":
                from memhtml.setup import toml_text

                self._become(toml_text.remove(self.text, keys))
            else:
                self._become(json_text.remove(self.text, keys))

    def blank_inside(self, keys: Keys) -> str | None:
        """The space in a container that holds nothing else, not even a comment."""
        if self.get(keys) not in ({}, []):
            return None
        if self._syntax == "toml" or not self.text.strip():
            return None if not keys and self.text.strip() else ""
        return json_text.blank_inside(self.text, keys)

    def restore_inside(self, keys: Keys, inside: str) -> None:
        """Gives an empty container the space that it once had."""
        if self._syntax != "toml":
            self._become(json_text.with_inside(self.text, keys, inside))

    def restore_blank(self, text: str | None) -> None:
        """Makes the file blank again, or with None absent, unless something is left in it."""
        if self.text.strip().removeprefix("{").removesuffix("}").strip() == "":
            self._become(text or "")
            self.exists = self.exists and text is not None

    def save(self) -> None:
        """Writes the changes, if any, through a link and with the file's own mode."""
        if (self.text, self.exists) == (self._original_text, self._original is not None):
            return
        target = os.path.realpath(self.path)
        if read_if_present(target) != self._original:
            raise ConflictError(f"{self.path} has just changed; try again")
        if not self.exists:
            os.unlink(target)
            return
        replace_file(target, (self._bom + self.text).encode())
        if self._original is None:
            # Hosts go on to keep tokens in these files.
            os.chmod(target, 0o600)

    def _become(self, text: str) -> None:
        if self._syntax == "toml":
            import tomllib

            self._settings = tomllib.loads(text)
        else:
            self._settings = json_text.parse(text, has_comments=self._syntax != "json")
        if not isinstance(self._settings, dict):
            raise ValueError("it is not a JSON object")
        self.text = text

    @contextmanager
    def _refusing(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RecursionError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            advice = ["mend that file, or name only the other hosts"]
            raise StorageError(f"cannot {verb} {self.path}: {reason}", advice) from error


class Documents:
    """Reads each file once, also one that two hosts share through a link."""

    def __init__(self) -> None:
        self._by_target: dict[str, SettingsDocument] = {}

    def of(self, host: Host, file: SettingsFile) -> SettingsDocument:
        """One of a host's files."""
        return self.at(path_of(host, file), file)

    def at(self, path: str, file: SettingsFile) -> SettingsDocument:
        """The same, wherever it is."""
        if (target := os.path.realpath(path)) not in self._by_target:
            self._by_target[target] = SettingsDocument(path, file)
        return self._by_target[target]

    def save(self) -> None:
        """Writes those that were changed."""
        for document in self._by_target.values():
            document.save()
