"""`Store.memories`."""

import re
from typing import TYPE_CHECKING

from memhtml.api.checking import checked
from memhtml.memories.filters import Filters
from memhtml.memories.model import Draft, Origin
from memhtml.shared import defaults
from memhtml.storage.store_folder import StoreFolder

if TYPE_CHECKING:
    from memhtml.memories.listing import MemoryListing
    from memhtml.memories.maintenance import IndexRebuilt, IndexUpdated
    from memhtml.memories.reading import MemoryDetail
    from memhtml.memories.search import MemoryHits, RecallPack
    from memhtml.memories.writing import Archived, Corrected, Written

_SHORT_ID = r"[0-9a-f]{4,8}(?:-[0-9a-f]{4})?"


class Memories:
    """The memory files: one fact to a file, and one git commit to a change.

    Paths are those within the store. An `origin` links the call to the session that made it.
    A change that holds a recognisable secret is refused, unless `allow_secrets`.
    """

    def __init__(self, store: StoreFolder) -> None:
        self._store = store

    @checked
    def write(
        self,
        draft: Draft,
        origin: Origin | None = None,
        *,
        path: str | None = None,
        strict_path: bool = False,
        allow_secrets: bool = False,
    ) -> "Written":
        """Stores a memory for `draft.project`, or else for all, unless they have its text."""
        from memhtml.memories.writing import write_memory

        return write_memory(
            self._store,
            draft,
            self._with_whole_id(origin),
            path=path,
            strict_path=strict_path,
            allow_secrets=allow_secrets,
        )

    @checked
    def read(self, path: str, origin: Origin | None = None) -> "MemoryDetail":
        """Reads one memory."""
        from memhtml.memories.reading import read_memory

        return read_memory(self._store, path, self._with_whole_id(origin))

    @checked
    def correct(
        self,
        target: str,
        draft: Draft,
        origin: Origin | None = None,
        *,
        reason: str = "",
        allow_secrets: bool = False,
    ) -> "Corrected":
        """Archives the memory at `target` and writes its successor.

        An empty title or type keeps the target's, and so does a draft that gives no project.
        """
        from memhtml.memories.writing import correct_memory

        return correct_memory(
            self._store,
            target,
            draft,
            self._with_whole_id(origin),
            reason=reason,
            allow_secrets=allow_secrets,
        )

    @checked
    def archive(self, path: str, reason: str, *, allow_secrets: bool = False) -> "Archived":
        """Moves a memory into the archive."""
        from memhtml.memories.writing import archive_memory

        return archive_memory(self._store, path, reason, allow_secrets=allow_secrets)

    @checked
    def list(
        self,
        filters: Filters | None = None,
        *,
        limit: int = defaults.LISTED_MEMORIES,
        cursor: str | None = None,
    ) -> "MemoryListing":
        """Lists a page of memories in path order."""
        from memhtml.memories.listing import list_memories

        return list_memories(self._store, filters, limit=limit, cursor=cursor)

    @checked
    def search(
        self, query: str, filters: Filters | None = None, *, limit: int = defaults.MEMORY_HITS
    ) -> "MemoryHits":
        """Finds the memories that match, best first."""
        from memhtml.memories.search import search_memories

        return search_memories(self._store, query, filters, limit=limit)

    @checked
    def recall(
        self, query: str, filters: Filters | None = None, *, budget: int = defaults.RECALL_CHARS
    ) -> "RecallPack":
        """Packs what is known about a topic into `budget` characters of an agent's context."""
        from memhtml.memories.search import recall

        return recall(self._store, query, filters, budget=budget)

    @checked
    def rebuild_index(self, *, embed: bool | None = None, force: bool = False) -> "IndexRebuilt":
        """Reads every memory file again. `force` drops the cached vectors too.

        `embed=True` downloads the embedding model if need be; by default one that is there is used.
        """
        from memhtml.memories.maintenance import rebuild_index

        return rebuild_index(self._store, embed=embed, force=force)

    @checked
    def update_index(self, *, embed: bool = True) -> "IndexUpdated":
        """Reads the memory files that changed. Every query does so too."""
        from memhtml.memories.maintenance import update_index

        return update_index(self._store, embed=embed)

    def _with_whole_id(self, origin: Origin | None) -> Origin | None:
        """A person copies the short id that screens show. Any other id is taken as it is."""
        if not (origin and re.fullmatch(_SHORT_ID, short := origin.session_id or "")):
            return origin
        from memhtml.traces.archive import TRACES
        from memhtml.traces.sessions import ids_starting_with, only_match

        with TRACES.read(self._store) as db:
            whole = only_match(short, ids_starting_with(db, short))
        return origin._replace(session_id=whole or short)
