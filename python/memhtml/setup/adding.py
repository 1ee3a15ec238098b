"""Adds what a host lacks of our hooks and our server, and updates those that were added before."""

import shlex

from memhtml.hosts import Host
from memhtml.hosts.wiring import HookFormat, ServerFormat, SettingsFile
from memhtml.setup import entries
from memhtml.setup.changes import SERVER_ENTRY, Action, Edits, SettingsChange
from memhtml.setup.document import path_of
from memhtml.setup.entries import FoundEntry
from memhtml.setup.launch import OwnLaunch
from memhtml.setup.receipts import Part, Receipt
from memhtml.setup.values import Keys
from memhtml.shared import installation


def add_to(host: Host, launch: OwnLaunch, edits: Edits) -> None:
    """Edits one host's settings."""
    if hooks := host.wiring.hooks:
        _add_hooks(_Addition(edits, host, "hooks", hooks.file), hooks, launch)
        if why := entries.why_hooks_are_off(edits.documents, host):
            edits.note(f"{why}.")
    if host.wiring.server and launch.can_serve:
        server = host.wiring.server
        _add_server(_Addition(edits, host, "server", server.file), server, launch)
    elif host.wiring.server:
        command = installation.command_to_add("mcp")
        edits.note(f"The MCP server needs the mcp extra. Set up again after: {command}")


class _Addition:
    """Edits one file, and keeps its receipt."""

    def __init__(self, edits: Edits, host: Host, part: Part, file: SettingsFile) -> None:
        self.edits, self.host = edits, host
        self.document = document = edits.documents.of(host, file)
        path = path_of(host, file)
        known = (r for r in edits.receipts if (r.host, r.part, r.path) == (host.name, part, path))
        self._receipt = next(known, None) or Receipt(
            host=host.name,
            part=part,
            path=path,
            blank_text=document.text if document.exists and not document.text.strip() else None,
            made_file=not document.exists,
            commands=[],
            made=[],
            filled=[],
        )

    def ours(self, found: list[FoundEntry]) -> FoundEntry | None:
        return next((each for each in found if each.command in self._receipt.commands), None)

    def is_to_write(
        self, entry: str, command: str, found: list[FoundEntry], *, is_current: bool
    ) -> bool:
        """Decides what becomes of an entry, and records that."""
        action: Action = "add"
        if self.ours(found):
            action = "unchanged" if is_current else "update"
        elif found:
            action, command = "by hand", found[0].command
            if program := found[0].missing_program:
                self.edits.note(
                    f"{self.host.label} has entries that setup did not add, and their program is "
                    f"gone: {program}. Remove them, and set up again."
                )
        change = SettingsChange(
            host=self.host.name,
            path=self._receipt.path,
            entry=entry,
            action=action,
            command=command,
        )
        if not self.edits.record(change, self.document):
            return False
        if self._receipt not in self.edits.receipts:
            self.edits.receipts.append(self._receipt)
        if command not in self._receipt.commands:
            self._receipt.commands.append(command)
        return True

    def insert(self, keys: Keys, value: object) -> None:
        """Adds a value, inside whichever of its containers are missing."""
        while self.document.get(keys[:-1]) is None:
            keys, last = keys[:-1], keys[-1]
            value = [value] if isinstance(last, int) else {last: value}
            self._note_made(keys)
        inside = self.document.blank_inside(keys[:-1])
        if inside is not None and keys[:-1] not in dict(self._receipt.filled):
            self._receipt.filled.append((keys[:-1], inside))
        self.document.put(keys, value)

    def require(self, key: str, value: object) -> None:
        """Adds a field at the top of the file, unless it is there."""
        if self.document.get((key,)) is None:
            self.insert((key,), value)
            self._note_made((key,))

    def _note_made(self, keys: Keys) -> None:
        if keys not in self._receipt.made:
            self._receipt.made.append(keys)


def _add_hooks(addition: _Addition, form: HookFormat, launch: OwnLaunch) -> None:
    host, document = addition.host, addition.document
    for event, name in form.events.items():
        command = launch.hook(host, event)
        ours = addition.ours(list(entries.hooks_in(document, form, event)))
        found = entries.hooks_of(addition.edits.documents, host, event)
        # One of ours that was moved to another file is the person's now.
        is_current = not ours or ours.command == command
        if not addition.is_to_write(name, command, found, is_current=is_current):
            continue
        if form.trust:
            addition.edits.note(form.trust.advice)
        if ours:
            document.put((*ours.keys, "command"), command)
            continue
        for key, value in form.file_fields.items():
            addition.require(key, value)
        hook = {**form.fields, "command": command}
        # At the end, because a host may know the hooks that it trusts by their positions.
        position = len(document.container(("hooks", name), list))
        addition.insert(("hooks", name, position), {"hooks": [hook]} if form.is_grouped else hook)


def _add_server(addition: _Addition, form: ServerFormat, launch: OwnLaunch) -> None:
    document, words = addition.document, launch.server()
    found = list(entries.servers_in(document, form))
    ours = addition.ours(found)
    keys = ours.keys if ours else (form.key, entries.SERVER_NAME)
    fields: dict[str, object] = {"command": words[0], "args": words[1:]}
    # A host may start a server with few of its own variables.
    if variables := launch.environment(document.container((*keys, "env"), dict) if ours else {}):
        fields["env"] = variables
    elif document.get((*keys, "env")):
        fields["env"] = {}
    stale = {key: value for key, value in fields.items() if document.get((*keys, key)) != value}
    if not addition.is_to_write(SERVER_ENTRY, shlex.join(words), found, is_current=not stale):
        return
    if not ours:
        addition.insert(keys, {**form.fields, **fields})
        return
    for key, value in stale.items():
        document.put((*keys, key), value)
