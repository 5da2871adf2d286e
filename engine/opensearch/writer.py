"""Writes documents. Each goes in only if no other has taken its place since it was read."""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from conf.settings import Settings
from conf.validation import shown
from engine.model import changes
from engine.model.fields import field_values
from engine.model.schema import TableSchema, check_declaration, check_table_name
from engine.model.values import digest
from engine.model.writes import Outcome, PendingRecord, Write, WriteSet
from engine.opensearch import chunks, layout, readers
from engine.opensearch.catalog import ClusterCatalog, ClusterTable
from engine.opensearch.connection import (
    CONFLICT,
    ClusterConnection,
    Json,
    RefusedError,
    RetryBudget,
)
from engine.opensearch.documents import (
    BRIEF,
    ClusterDocument,
    DocumentStore,
    Path,
    StoredChunks,
    StoredRecord,
)
from engine.opensearch.indexed_fields import indexed_fields
from engine.opensearch.indexes import ClusterIndexes, IndexState
from engine.opensearch.texts import TextStore, text_hash
from engine.storage.catalog import CatalogEntry
from findwell import Record, Table

_BULK_BYTES = 8 * 2**20
_TOO_LARGE, _NOT_INDEXABLE = 413, 400
_encode = msgspec.json.Encoder().encode
log = logging.getLogger("findwell")


@dataclass(slots=True)
class DocumentWrite:
    """A record or a tombstone on its way into an index."""

    id: str
    stamp: int
    record: Record | None
    former: ClusterDocument | None
    written: int = 0
    """0 is now."""
    repeats: bool = False
    """Whether the record is the former one, of which only the terms or the vectors are new."""
    chunks: StoredChunks | None = None
    """Without any, those of the former stay."""
    is_bare: bool = False
    """OpenSearch has refused its terms, so it is stored without them."""


class _Clock:
    """Microseconds since 1970, never the same twice."""

    def __init__(self) -> None:
        self._last = 0
        self._reading = threading.Lock()

    def now(self) -> int:
        with self._reading:
            self._last = max(self._last + 1, time.time_ns() // 1000)
            return self._last


class DocumentWriter:
    """Applies writes to a table, and sends the documents in bulk."""

    def __init__(
        self,
        settings: Settings,
        connection: ClusterConnection,
        catalog: ClusterCatalog,
        indexes: ClusterIndexes,
        documents: DocumentStore,
        texts: TextStore | None,
    ) -> None:
        self._settings = settings
        self._connection = connection
        self._catalog = catalog
        self._indexes = indexes
        self._documents = documents
        self._texts = texts
        self._clock = _Clock()

    def write(
        self, tenant: str, name: str, writes: Sequence[Write], create: Table | None
    ) -> tuple[list[Outcome], ClusterTable | None]:
        """Decides a record's writes again if another writer has changed it in the meantime."""
        outcomes: dict[int, Outcome] = {}
        waiting = dict(enumerate(writes))
        for _ in (retries := self._connection.retry_budget()):
            table = (
                self._catalog.find(tenant, name) if create else self._catalog.table(tenant, name)
            )
            entry = table.entry if table else self._new_entry(tenant, name, create or Table())
            former = self._former(table, list(waiting.values())) if table else {}
            schema = table.schema if table else TableSchema(entry.declaration)
            edits = self._edit(former, schema, list(waiting.values()))
            outcomes.update(zip(waiting, edits.outcomes, strict=True))
            lost: set[str] = set()
            if versions := self._versions(edits, former):
                changed = entry.after(edits.schema, edits.held)
                if not table or changed is not entry:
                    table = self._catalog.save(changed, table)
                if not table:
                    continue
                lost = self.put(table, versions, retries)
            if not (waiting := {n: write for n, write in waiting.items() if write.id in lost}):
                return list(outcomes.values()), table
        raise retries.run_out()

    def _new_entry(self, tenant: str, name: str, declaration: Table) -> CatalogEntry:
        check_table_name(name)
        return CatalogEntry(tenant, name, check_declaration(declaration, (), self._settings))

    def _former(self, table: ClusterTable, writes: list[Write]) -> dict[str, ClusterDocument]:
        patched = {write.id for write in writes if write.action == "patch"}
        others = {write.id for write in writes} - patched
        found = self._documents.get(table, list(patched))
        found += self._documents.get(table, list(others), [*BRIEF, "chunks"])
        return {document.stored.id: document for document in found}

    def _edit(
        self, former: dict[str, ClusterDocument], schema: TableSchema, writes: list[Write]
    ) -> WriteSet:
        pending_records = {write.id: PendingRecord(None, exists=False) for write in writes}
        stored = [document.stored for document in former.values()]
        for each, record in zip(stored, self._documents.records(stored), strict=True):
            pending_records[each.id] = PendingRecord(each.stamp, each.live, record)
        return WriteSet(pending_records, schema, self._settings.limits, writes)

    def _versions(self, edits: WriteSet, former: dict[str, ClusterDocument]) -> list[DocumentWrite]:
        versions = []
        for id, pending in edits.pending_records.items():
            if pending.changed:
                assert pending.stamp is not None
                record = pending.record if pending.exists else None
                versions.append(DocumentWrite(id, pending.stamp, record, former.get(id)))
        return versions

    def put(
        self,
        table: ClusterTable,
        versions: list[DocumentWrite],
        retries: RetryBudget | None = None,
        *,
        into: ClusterTable | None = None,
    ) -> set[str]:
        """Returns the ids that another writer got to first. The others are then on disk.

        `into` stands for the index that the table moves to. There each goes in unless a
        later one has been copied.
        """
        token = secrets.token_urlsafe(9)
        refused: list[str] = []
        lines = self._lines(table, versions, token, into)
        waiting = dict(zip((it.id for it in versions), lines, strict=True))
        by_id = {version.id: version for version in versions}
        for _ in (retries := retries or self._connection.retry_budget()):
            lacks_fields = False
            for id, refusal in self._send(into or table, dict(waiting), retries):
                if refusal is None or refusal.answered == CONFLICT or refusal.is_blocked:
                    refused += [id] if refusal else []
                    del waiting[id]
                elif "mapping set to strict" in refusal.message:
                    lacks_fields, retries.trouble = True, refusal.message
                elif refusal.answered in (_NOT_INDEXABLE, _TOO_LARGE) and not by_id[id].is_bare:
                    log.error("The record %s is stored but not indexed. %s", shown(id), refusal)
                    by_id[id].is_bare = True
                    [waiting[id]] = self._lines(table, [by_id[id]], token, into)
                elif refusal.may_pass:
                    retries.trouble = refusal.message
                else:
                    raise refusal
            if lacks_fields:
                self._indexes.map_fields((into or table).index, table.schema)
            if not waiting:
                # What was sent twice conflicts with itself.
                held = self._documents.get(table, refused, BRIEF)
                return set(refused) - {it.stored.id for it in held if it.stored.token == token}
        raise retries.run_out()

    def _send(
        self, table: ClusterTable, lines: dict[str, bytes], retries: RetryBudget
    ) -> Iterator[tuple[str, RefusedError | None]]:
        """A bulk request succeeds whatever becomes of its items, so each has its own verdict."""
        path = f"/{table.index}/_bulk?require_alias=true&filter_path=items.*.status,items.*.error"
        for ids in _in_bulks(lines):
            body = b"".join(lines[id] for id in ids)
            try:
                items = self._connection.call("POST", path, body, retries)["items"]
            except RefusedError as refusal:
                if refusal.answered != _TOO_LARGE or len(ids) > 1:
                    raise
                yield ids[0], refusal
                continue
            for id, item in zip(ids, items, strict=True):
                [verdict] = item.values()
                failed = "error" in verdict
                yield id, RefusedError(verdict["status"], verdict["error"]) if failed else None

    def _lines(
        self,
        table: ClusterTable,
        versions: list[DocumentWrite],
        token: str,
        into: ClusterTable | None,
    ) -> list[bytes]:
        """Large texts are in the store before any document names them."""
        schema, uploads = table.schema, dict[str, str]()
        shaped = [
            changes.replacement(it.id, 1, field_values(it.record, schema.columns), schema)
            if it.record is not None and not it.is_bare
            else changes.Change(it.id, unindexed=it.is_bare)
            for it in versions
        ]
        for change, version in zip(shaped, versions, strict=True):
            changes.with_readers(change, version.record or {}, schema)
        self._catalog.change_state(table, lambda state: _after(state, shaped))
        lines = []
        indexed = indexed_fields(shaped, schema)
        for version, change, (fields, analysed) in zip(versions, shaped, indexed, strict=True):
            stored = self._stored(version, token, uploads)
            stored.outline = _encode(change.outline).decode() if change.outline else None
            if version.record is not None:
                former = version.former.stored.chunks if version.former else None
                stored.chunks = version.chunks or former
                if stored.chunks:
                    fields |= chunks.indexed(stored.chunks, version.record, into or table)
            if version.is_bare:
                fields.pop(layout.CHUNKS, None)
            fields |= {"layout": table.layout, "hashes": [hash for _, hash in stored.outside]}
            document = _encode(msgspec.to_builtins(stored) | fields)
            action = _encode(_action(table, version, is_copy=bool(into)))
            lines.append(b"%b\n%b%b}\n" % (action, document[:-1], analysed))
        if self._texts and uploads:
            self._texts.store(uploads)
        return lines

    def _stored(self, version: DocumentWrite, token: str, uploads: dict[str, str]) -> StoredRecord:
        if version.repeats and version.former:
            return replace(version.former.stored, embedded=None)
        held = {hash for _, hash in version.former.stored.outside} if version.former else set()
        outside: list[tuple[Path, str]] = []

        def without_large_texts(value: Any, path: Path) -> Any:
            if isinstance(value, dict):
                return {key: without_large_texts(it, [*path, key]) for key, it in value.items()}
            if isinstance(value, list):
                return [without_large_texts(it, [*path, n]) for n, it in enumerate(value)]
            if not isinstance(value, str) or len(value) < self._settings.storage.large_text:
                return value
            outside.append((path, hash := text_hash(value)))
            if hash not in held:
                uploads[hash] = value
            return None

        record = version.record or {}
        record = without_large_texts(record, []) if self._texts else record
        return StoredRecord(
            version.id,
            version.stamp,
            version.record is not None,
            version.written or self._clock.now(),
            token,
            _encode(record).decode(),
            outside,
        )


def _after(state: IndexState, shaped: list[changes.Change]) -> IndexState:
    """Searches learn of a language or a longer access list before a record has it."""
    counts = Counter(change.language for change in shaped if change.language)
    languages = dict.fromkeys([*state.languages, *(it for it, _ in counts.most_common())])
    runs = readers.most_runs(state.access_runs, shaped)
    return replace(state, languages=tuple(languages), access_runs=runs)


def _action(table: ClusterTable, version: DocumentWrite, *, is_copy: bool) -> Json:
    named: Json = {"_id": digest(version.id)}
    if not (former := version.former):
        return {"create": named}
    if is_copy:
        return {"index": named | {"version": former.sequence + 1, "version_type": "external"}}
    if table.state.is_moving:  # by chance, the next index may have the same numbers
        named |= {"_index": former.index, "require_alias": False}
    return {"index": named | {"if_seq_no": former.sequence, "if_primary_term": former.term}}


def _in_bulks(lines: dict[str, bytes]) -> Iterator[list[str]]:
    ids: list[str] = []
    size = 0
    for id, line in lines.items():
        if ids and size + len(line) > _BULK_BYTES:
            yield ids
            ids, size = [], 0
        ids.append(id)
        size += len(line)
    yield ids
