"""A table's Lucene index: made from the records, and brought up to date from their change log."""

import logging
import re
import shutil
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from engine.lucene import jvm
from engine.model import changes
from engine.model.analysis import ANALYSIS_FORMAT
from engine.model.changes import Change
from engine.model.compaction import MOST_BYTES_TO_COMPACT, has_changed_much
from engine.model.fields import field_values
from engine.model.schema import TableSchema
from engine.storage.database import VERIFIED_ON_OPENING_BYTES, folder_bytes
from engine.storage.records import TableRecords

INDEX_FORMAT = ANALYSIS_FORMAT + 2
"""Add to it with any change to Layout.java or Change.java. An index of another is rebuilt."""
OLDEST_USABLE_FORMAT = 1
"""From this format on, an index answers and takes writes until it has been rebuilt. Raise it to
INDEX_FORMAT if filters would misread an earlier one, or if a Lucene field changes its type."""
_RECORDS_PER_READ = 500
_PIECES_PER_CALL = 2000
_VALUES_PER_CALL = 50_000
_OTHER_RELEASE = "The index in %s was made by another release of Findwell"
log = logging.getLogger("findwell")


class CommitData(msgspec.Struct):
    """Stored with each commit: what made the index, and up to where it holds every change."""

    format: int
    layout: int
    sequence: int


class TableIndex:
    """One generation of the index, in a numbered folder. A rebuild makes the next one."""

    def __init__(
        self, folder: Path, records: TableRecords, schema: Callable[[], TableSchema]
    ) -> None:
        self.folder = folder
        self._records = records
        self._schema = schema
        self._lucene = jvm.LuceneIndex(folder)
        note = self._lucene.note()
        self._committed = msgspec.json.decode(note, type=CommitData) if note else None
        self.layout: int | None = self._committed.layout if self._committed else 0
        self.format = self._committed.format if self._committed else INDEX_FORMAT
        self.applied = self.committed
        # A server that stops right after an import leaves the merging to the next one.
        self._compacted = 0 if is_scattered(folder) else self.committed
        self._refreshing = threading.Lock()
        self._snapshots: weakref.WeakSet[jvm.Snapshot] = weakref.WeakSet()
        self._has_merged = False
        self._closed = False

    @classmethod
    def open(
        cls, parent: Path, records: TableRecords, schema: Callable[[], TableSchema]
    ) -> "TableIndex | None":
        """The newest generation that is whole and that the log reaches back to."""
        for folder in sorted(_generations(parent), key=lambda it: -int(it.name)):
            index = None
            try:
                is_small = folder_bytes(folder) < VERIFIED_ON_OPENING_BYTES
                index = cls(folder, records, schema)
                if not index.is_of_this_release:
                    log.warning(_OTHER_RELEASE, folder)
                if index._follows_from_log():
                    index.refresh()
                    if is_small:
                        index.snapshot.verify()
                    return index
            except jvm.LuceneError as error:
                reason = str(error).partition("\n")[0]
                if "Could not load codec" in reason:
                    log.warning(_OTHER_RELEASE, folder)
                else:
                    log.warning("The index in %s is damaged: %s", folder, reason)
            if index:
                index.close()
        return None

    @classmethod
    def create(
        cls,
        parent: Path,
        records: TableRecords,
        schema: Callable[[], TableSchema],
        layout: int | None,
    ) -> "TableIndex":
        """Without a layout it is a placeholder, which stays empty and is never committed."""
        number = max((int(folder.name) for folder in _generations(parent)), default=0) + 1
        index = cls(parent / str(number), records, schema)
        index.layout = layout
        return index

    @property
    def is_placeholder(self) -> bool:
        return self.layout is None

    @property
    def is_of_this_release(self) -> bool:
        return self.format == INDEX_FORMAT

    @property
    def committed(self) -> int:
        return self._committed.sequence if self._committed else 0

    def _follows_from_log(self) -> bool:
        if not self._committed or not OLDEST_USABLE_FORMAT <= self.format <= INDEX_FORMAT:
            return False
        return self._records.trimmed <= self.committed <= self._records.state.sequence

    def apply(self, batch: list[Change], sequence: int) -> None:
        if not self.is_placeholder:
            self._apply_in_parts(batch)
            self.applied = sequence

    def fill(self) -> Iterator[int]:
        """Index every record, and count them. Changes made meanwhile are left to `catch_up`."""
        start, done = self._records.state.sequence, 0
        live = self._records.live()
        while some := list(islice(live, _RECORDS_PER_READ)):
            self._index(some)
            yield (done := done + len(some))
        self.applied = start

    def catch_up(self) -> None:
        for sequence, entry in self._records.log(self.applied):
            if sequence > self._records.state.sequence:
                return  # its writer has yet to make its new fields known
            pointers = self._records.pointers(entry.ids)
            versions = [pointer.version if pointer else 0 for pointer in pointers]
            self._index(list(zip(entry.ids, versions, strict=True)))
            self.applied = sequence

    def _index(self, versions: list[tuple[str, int]]) -> None:
        for batch in self._changes(versions):
            self._apply_in_parts(batch)

    def _apply_in_parts(self, batch: list[Change]) -> None:
        """Many short values take far more of Java's heap than their bytes suggest."""
        start = values = 0
        for end, change in enumerate(batch, start=1):
            for text in change.texts or ():
                values += len(text.values)
            if values > _VALUES_PER_CALL or end == len(batch):
                self._lucene.apply(batch[start:end])
                start, values = end, 0

    def _changes(self, versions: list[tuple[str, int]]) -> Iterator[list[Change]]:
        schema = self._schema()
        batch: list[Change] = []
        pieces = 0
        heads = self._records.heads(version for _, version in versions)
        for (id, version), head in zip(versions, heads, strict=True):
            if head is None:
                batch.append(Change(id))
                continue
            record = self._records.whole(version, head)
            change = changes.replacement(id, version, field_values(record, schema.columns), schema)
            batch.append(changes.with_readers(change, record, schema))
            pieces += sum(head.pieces.values())
            if pieces > _PIECES_PER_CALL:
                yield batch
                batch, pieces = [], 0
        yield batch

    def refresh(self, up_to: int | None = None) -> None:
        """Let searches see what has been applied, unless they see up to this number already."""
        with self._refreshing:
            if not self._closed and (up_to is None or self.snapshot.sequence < up_to):
                self.snapshot: jvm.Snapshot = self._lucene.snapshot(self.applied)
                self._snapshots.add(self.snapshot)

    def show_merges(self) -> None:
        """The merged segments' files go once neither a snapshot nor a commit names them."""
        with self._refreshing:
            is_current = self._closed or self._lucene.is_current(self.snapshot)
        if not is_current:
            self.refresh()
            self._has_merged = True

    def snapshots_in_use(self) -> Iterable[jvm.Snapshot]:
        with self._refreshing:
            return list(self._snapshots)

    def commit(self) -> None:
        if self.layout is None:
            return
        note = CommitData(self.format, self.layout, self.applied)
        if (note != self._committed or self._has_merged) and not self._closed:
            self._has_merged = False
            self._lucene.commit(msgspec.json.encode(note).decode())
            self._committed = note

    def compact_if_worthwhile(self) -> None:
        """A search looks each word up in each segment, so one segment is fastest."""
        if has_changed_much(self.applied - self._compacted, self._records.state.count):
            self._compacted = self.applied
            if (size := folder_bytes(self.folder)) < MOST_BYTES_TO_COMPACT:
                self._records.database.check_room(size // 2)
                self._lucene.compact()

    def remove_other_generations(self) -> None:
        for folder in _generations(self.folder.parent):
            if folder != self.folder:
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        """Searches that have a snapshot still finish."""
        with self._refreshing, suppress(jvm.LuceneError):  # the log has all that is lost here
            self._closed = True
            self._lucene.close()


def is_scattered(folder: Path) -> bool:
    """Whether over a quarter of the index lies outside its largest segment."""
    sizes: Counter[str] = Counter()
    for file in folder.iterdir():
        if segment := re.match(r"_[0-9a-z]+", file.name):
            sizes[segment[0]] += file.stat().st_size
    return max(sizes.values(), default=0) < 0.75 * sizes.total()


def _generations(parent: Path) -> list[Path]:
    return [folder for folder in parent.glob("*") if folder.name.isdecimal()]
