"""A table's Lucene index of chunks' vectors. It lies beside the word index, and is as derived."""

import logging
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from engine.embedded.table_index import is_scattered
from engine.lucene import jvm
from engine.model.compaction import has_changed_much
from engine.storage.database import VERIFIED_ON_OPENING_BYTES, folder_bytes
from engine.storage.records import TableRecords

_QUIET_SECONDS = 2
_LONGEST_UNCOMMITTED_SECONDS = 30
log = logging.getLogger("findwell")


class ChunkChange(msgspec.Struct, omit_defaults=True, gc=False):
    """A record's chunks (see ChunkIndex.java). Without them or a `digest`, it deletes them."""

    id: str
    version: int = 0
    digest: str | None = None
    """Of all its chunks; None while some lack a vector. Alone, it only renews the version."""
    offsets: list[int] | None = None
    hashes: list[str] | None = None
    vectors: bytes | None = None


class Progress(msgspec.Struct, frozen=True):
    """Stored with each commit: what made the vectors, and how far the index has come."""

    recipe: str
    followed: int
    """The records that were deleted up to this number of the change log are gone."""
    opened: int = 0
    """Each record up to this version has at least the vector of its opening."""


class Published(NamedTuple):
    """What searches see."""

    progress: Progress
    snapshot: jvm.Snapshot


class VectorIndex:
    """One thread changes it. Any may read `published`, or discard or close it."""

    def __init__(self, folder: Path, records: TableRecords) -> None:
        self._folder, self._records = folder, records
        self._lock = threading.RLock()
        self._lucene: jvm.ChunkIndex | None = None
        self._changed_at = self._committed_at = time.monotonic()
        self._uncompacted = 0
        self._is_dirty = self._closed = False
        try:
            if self._open():
                return
        except jvm.LuceneError as error:
            reason = str(error).partition("\n")[0]
            log.warning("The index in %s will be made again: %s", folder, reason)
        self.start_over("")

    def _open(self) -> bool:
        """False unless the change log reaches back to its last commit."""
        self._lucene = jvm.ChunkIndex(self._folder)
        if not (note := self._lucene.note()):
            return False
        self.committed = progress = msgspec.json.decode(note, type=Progress)
        self.published = Published(progress, self._lucene.snapshot(0))
        if folder_bytes(self._folder) < VERIFIED_ON_OPENING_BYTES:
            self.published.snapshot.verify()
        self._uncompacted = self.size if is_scattered(self._folder) else 0
        newest = self._records.state.sequence
        return self._records.trimmed <= progress.followed <= newest and progress.opened <= newest

    @property
    def lucene(self) -> jvm.ChunkIndex:
        assert self._lucene
        return self._lucene

    def start_over(self, recipe: str) -> None:
        with self._lock:
            if not self._closed:
                self._close_lucene()
                shutil.rmtree(self._folder, ignore_errors=True)
                self._lucene = jvm.ChunkIndex(self._folder)
                self.committed = Progress(recipe, self._records.state.sequence)
                self.published = Published(self.committed, self._lucene.snapshot(0))
                self._is_dirty = True

    def discard(self) -> None:
        """With no recipe, it is made again at the next chance, even if that is after a restart."""
        self.apply([], recipe="")

    def apply(self, changes: Sequence[ChunkChange], **progress: int | str) -> None:
        """Searches see them at once."""
        with self._lock:
            before, snapshot = self.published
            if changes:
                self.lucene.apply(changes)
                snapshot = self.lucene.snapshot(0)
                self._uncompacted += sum(len(it.hashes or ()) for it in changes)
            self.published = Published(replace(before, **progress), snapshot)
            self._is_dirty, self._changed_at = True, time.monotonic()

    def maintain(self) -> None:
        """Commit, compact and show the results of merges, as each falls due."""
        with self._lock:
            now = time.monotonic()
            is_quiet = now - self._changed_at > _QUIET_SECONDS
            if is_quiet and not self.lucene.is_current(self.published.snapshot):
                self.published = self.published._replace(snapshot=self.lucene.snapshot(0))
                self._is_dirty = True
            if is_quiet or now - self._committed_at > _LONGEST_UNCOMMITTED_SECONDS:
                self._commit()
            # Each segment is a graph of its own, and a search walks them all.
            is_due = is_quiet and has_changed_much(self._uncompacted, self.size)
            if is_due and not self.lucene.count_unfinished(self.published.snapshot):
                self._uncompacted = 0
                self._records.database.check_room(folder_bytes(self._folder) // 2)
                self.lucene.compact()

    @property
    def size(self) -> int:
        """In chunks."""
        return self.published.snapshot.size

    def _commit(self) -> None:
        if self._is_dirty:
            progress = self.published.progress
            self.lucene.commit(msgspec.json.encode(progress).decode())
            self.committed, self._is_dirty = progress, False
        self._committed_at = time.monotonic()

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                with suppress(jvm.LuceneError):  # the stored vectors have all that is lost here
                    self._commit()
                self._close_lucene()

    def _close_lucene(self) -> None:
        if self._lucene:
            with suppress(jvm.LuceneError):
                self._lucene.close()
