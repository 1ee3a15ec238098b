"""The library's front door."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from memhtml import settings
from memhtml.api.checking import checked
from memhtml.storage.store_folder import StoreFolder

if TYPE_CHECKING:
    from memhtml.api.consolidation import Consolidation
    from memhtml.api.hooks import Hooks
    from memhtml.api.memories import Memories
    from memhtml.api.mining import Mining
    from memhtml.api.overview import IndexStatus, StoreStatus
    from memhtml.api.sessions import Sessions
    from memhtml.api.setup import Setup
    from memhtml.backup.restoring import Restoration
    from memhtml.backup.saving import Backup
    from memhtml.memories.scaffold import Initialised
    from memhtml.provenance.blame.blaming import Blame
    from memhtml.provenance.links import Links
    from memhtml.recovery.repair import Recovery


class Store:
    """A folder of memories, with the archive of the sessions that they came from.

    Without a `path` it is the default store. Nothing is created until something is written.
    Inside a `with` block its databases stay open from call to call; outside one, each call opens
    and closes them. Threads may share it.
    """

    @checked
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._store = StoreFolder(settings.store_root(path))

    def __repr__(self) -> str:
        return f"Store({self.path!r})"

    def __enter__(self) -> Self:
        self._store.keep_open()
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    @property
    def path(self) -> str:
        """The store's folder, as an absolute path."""
        return self._store.path

    @property
    def sessions(self) -> "Sessions":
        """Indexing, searching, reading and forgetting sessions."""
        from memhtml.api.sessions import Sessions

        return Sessions(self._store)

    @property
    def memories(self) -> "Memories":
        """Writing, finding and retiring memories."""
        from memhtml.api.memories import Memories

        return Memories(self._store)

    @property
    def consolidation(self) -> "Consolidation":
        """Turning unread sessions into memories, and reviewing those."""
        from memhtml.api.consolidation import Consolidation

        return Consolidation(self._store)

    @property
    def hooks(self) -> "Hooks":
        """Briefing an agent at the start of a session and on a prompt, and indexing at its end."""
        from memhtml.api.hooks import Hooks

        return Hooks(self._store)

    @property
    def setup(self) -> "Setup":
        """Adding this store's hooks and MCP server to the hosts' settings, and taking them out."""
        from memhtml.api.setup import Setup

        return Setup(self._store)

    def mining(self, directory: str | os.PathLike[str] = ".") -> "Mining":
        """Mining and curating the facts of the project that `directory` is in."""
        from memhtml.api.mining import Mining

        return Mining(directory, store=self._store)

    @checked
    def links(
        self,
        *,
        session: str | None = None,
        path: str | os.PathLike[str] | None = None,
        all_files: bool = False,
        refresh: bool = True,
    ) -> "Links":
        """Says which sessions wrote or read the file at `path`, or which memories `session` did.

        With `all_files`, a session's other files are listed too.
        """
        from memhtml.api.refreshing import refreshing

        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.provenance.links import find_links

            file = None if path is None else os.fspath(path)
            return reader.answer(find_links, session=session, path=file, all_files=all_files)

    @checked
    def blame(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        first_line: int | None = None,
        last_line: int | None = None,
        commit: str | None = None,
        pr: int | None = None,
        directory: str | os.PathLike[str] = ".",
        refresh: bool = True,
    ) -> "Blame":
        """Says which sessions made a file's lines, a `commit` or the pull request `pr`.

        Without `last_line`, `first_line` is the only one. `directory` is in the repository, and
        is where a relative path starts.
        """
        from memhtml.provenance.blame.question import ask_git

        # Git works while the rest is imported and the archive is refreshed.
        inquiry = ask_git(
            directory=os.fspath(directory),
            path=None if path is None else os.fspath(path),
            first_line=first_line,
            last_line=last_line,
            commit=commit,
            pr=pr,
        )
        from memhtml.api.refreshing import refreshing

        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.provenance.blame.blaming import blame

            return reader.answer(blame, inquiry)

    @checked
    def init(self) -> "Initialised":
        """Makes the folder a git repository. The first write does so too."""
        from memhtml.memories.scaffold import init_store

        return init_store(self._store)

    @checked
    def status(self, *, refresh: bool = True) -> "StoreStatus":
        """Sums up the memories, the sessions, the last sleep run and how the hosts are wired."""
        from memhtml.api.refreshing import refreshing

        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.api.overview import pauses_in_indexing, store_status

            return reader.answer(store_status, pauses_in_indexing(self._store))

    @checked
    def index_status(self, *, refresh: bool = True) -> "IndexStatus":
        """Counts what the memory index and the archive hold."""
        from memhtml.api.refreshing import refreshing

        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.api.overview import count_indexed

            return reader.answer(count_indexed)

    @checked
    def backup(
        self,
        file: str | os.PathLike[str],
        *,
        refresh: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Backup":
        """Writes all that cannot be rebuilt to one private file. It replaces only a backup.

        `progress` is told how many of the sessions are done, and how many there are.
        """
        from memhtml.api.refreshing import refreshing

        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.backup.saving import back_up

            return reader.answer(back_up, settings.absolute(file), progress)

    @checked
    def restore(
        self,
        file: str | os.PathLike[str],
        *,
        may_forget: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Restoration":
        """Adds what a backup has and this store lacks. What either forgot stays forgotten.

        If that would remove sessions or turns from this store, then without `may_forget` nothing
        changes, and the result is a preview that lists them.
        """
        from memhtml.backup.restoring import restore

        path = settings.absolute(file)
        return restore(self._store, path, may_forget=may_forget, progress=progress)

    @checked
    def recover(self) -> "Recovery":
        """Checks the databases; sets a damaged one aside and salvages it."""
        from memhtml.recovery.repair import recover_store

        # A connection that is open to a damaged file would outlive its replacement.
        self._store.close_idle()
        return recover_store(StoreFolder(self.path))
