"""Work on stored records that one server at a time does for all: moving, indexing, embedding."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

from conf.settings import Settings
from conf.validation import shown
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.chunks import ChunkEmbedder, recipe_in
from engine.opensearch.cluster import Cluster
from engine.opensearch.compaction import Compaction
from engine.opensearch.connection import Json, RefusedError
from engine.opensearch.documents import ClusterDocument
from engine.opensearch.index_move import IndexMove
from engine.opensearch.queries import LIVE, all_of, any_of, none_of
from engine.opensearch.texts import TextStore
from engine.opensearch.writer import DocumentWrite
from findwell import FindwellError

if TYPE_CHECKING:
    from engine.vectors.embedder import Embedder

_PAUSE_SECONDS = 1
_LEASE_SECONDS = 20
_INDEXED_AT_ONCE = 200
_EMBEDDED_AT_ONCE = 16
_POLLED_TABLES_A_SECOND = 50
_COUNT_LANGUAGES_SECONDS = 60
_QUIET_SECONDS = 60
"""By then OpenSearch has noted that the replicas have every write."""
log = logging.getLogger("findwell")


def outdated(table: ClusterTable) -> Json:
    return all_of(LIVE, {"range": {"layout": {"lt": table.layout}}})


class ClusterMaintenance(threading.Thread):
    """A record is written again where it lies. A writer who gets there first does the same work."""

    def __init__(self, settings: Settings, cluster: Cluster, embedder: "Embedder | None") -> None:
        super().__init__(name="upkeep", daemon=True)
        self.stopping = threading.Event()
        self._sweep_seconds = settings.storage.sweep_seconds
        self._connection = cluster.connection
        self._catalog, self._indexes = cluster.catalog, cluster.indexes
        self._move = IndexMove(settings, cluster, self._repeated)
        self._compaction = Compaction(cluster.connection)
        self._counted_at = time.monotonic()
        self._documents = cluster.documents
        self._writer = cluster.writer
        self._texts = cluster.texts
        self._embedder = embedder
        self._failing: set[str] = set()
        self._has_lease = False
        self.tables = self._catalog.tables()
        """Those of all tenants, as they were last polled."""
        self._note_model()

    def run(self) -> None:
        if self._texts:
            sweep = partial(self._sweep, self._texts)
            threading.Thread(target=self._repeat, args=[sweep], daemon=True).start()
        threading.Thread(target=self._repeat, args=[self._compact], daemon=True).start()
        self._repeat(self._catch_up)
        if self._has_lease:
            with suppress(FindwellError):  # it then runs out by itself
                self._catalog.release_lease("indexing")

    def stop(self) -> None:
        self.stopping.set()
        if self._has_lease:
            self.join(_PAUSE_SECONDS)

    def _repeat(self, work: Callable[[], bool]) -> None:
        """`work` returns True if it has more to do at once."""
        pause: float = _PAUSE_SECONDS
        while not self.stopping.wait(pause):
            try:
                pause = 0 if work() else _PAUSE_SECONDS
            except Exception as error:
                pause = _LEASE_SECONDS / 4
                if not self.stopping.is_set():
                    is_known = isinstance(error, FindwellError | OSError)
                    log.error("Upkeep has failed: %s", error, exc_info=not is_known)

    def _compact(self) -> bool:
        is_due = not self.stopping.wait(_QUIET_SECONDS)
        if is_due and self._catalog.take_lease("merging", 3 * _QUIET_SECONDS):
            self._compaction.merge_quiet(self.tables)
        return False

    @property
    def _can_embed(self) -> bool:
        return bool(self._embedder and self._embedder.ready)

    def _note_model(self) -> None:
        if self._embedder and self._embedder.loaded and self._indexes.has_knn:
            self._indexes.dimensions = self._embedder.loaded.dimensions

    def unembedded(self, table: ClusterTable) -> Json:
        if not self._embedder:
            return {"match_none": {}}
        if not (loaded := self._embedder.loaded) or self._indexes.dimensions not in (
            0,
            table.state.dimensions,
        ):
            return LIVE
        recipe = recipe_in(table, loaded.recipe(table.schema), loaded.dimensions)
        return all_of(LIVE, none_of({"term": {"embedded": recipe}}))

    def _catch_up(self) -> bool:
        self._note_model()
        self.tables = tables = self._catalog.tables()
        # One at a time, since each needs room for a second index.
        due = sorted(filter(self._move.is_due, tables), key=lambda it: not it.state.is_moving)
        behind = [it for it in due if it.index in self._failing]
        behind += [it for it in due if it.index not in self._failing][:1]
        sizes, lagging = self._poll(tables)
        behind += [it for it in lagging if not self._move.is_due(it)]
        # A server with a model keeps the lease, or two with different ones would undo each other.
        wants_lease = bool(behind) or self._can_embed
        self._has_lease = wants_lease and self._catalog.take_lease("indexing", _LEASE_SECONDS)
        if self._has_lease and sum(map(self._advance, behind)):
            return True
        self._count_languages(zip(tables, sizes, strict=False))
        self.stopping.wait(min(len(tables) // _POLLED_TABLES_A_SECOND, _LEASE_SECONDS / 4))
        return False

    def _poll(self, tables: list[ClusterTable]) -> tuple[list[int], list[ClusterTable]]:
        """How many documents each has, and those with records to index or to embed."""
        counting: Json = {"size": 0, "track_total_hits": True}
        asked = [(it.index, counting) for it in tables]
        for it in tables:
            lagging = any_of([outdated(it), *([self.unembedded(it)] if self._can_embed else [])])
            asked.append((it.index, {"size": 0, "track_total_hits": 1, "query": lagging}))
        try:
            counts = [it["hits"]["total"]["value"] for it in self._connection.searches(asked)]
        except RefusedError:  # one has lost its index
            return [], tables
        return counts[: len(tables)], list(compress(tables, counts[len(tables) :]))

    def _count_languages(self, sizes: Iterable[tuple[ClusterTable, int]]) -> None:
        """A search takes its stop words from the commonest language of the largest table."""
        if is_due := time.monotonic() > self._counted_at + _COUNT_LANGUAGES_SECONDS:
            self._counted_at = time.monotonic()
        for table, size in sizes:
            may_have_changed = is_due and len(table.state.languages) > 1
            if may_have_changed or size.bit_length() != table.state.magnitude:
                with suppress(RefusedError):  # it has been dropped since
                    self._catalog.count_languages(table, size)

    def _advance(self, table: ClusterTable) -> bool:
        try:
            if has_worked := self._move.is_due(table):
                try:
                    self._move.advance(table)
                except FindwellError:  # a declaration must not wait for a move that is stuck
                    self._index_some(table, all_of(LIVE, none_of(table.as_declared)))
                    raise
            else:
                has_worked = self._index_some(table, outdated(table)) or self._embed_some(table)
        except Exception as error:  # of one table, which must not hold up the others
            if table.index not in self._failing:
                is_known = isinstance(error, FindwellError | OSError)
                message = "Upkeep of the table %s has failed: %s"
                log.error(message, shown(table.name), error, exc_info=not is_known)
            self._failing.add(table.index)
            return False
        self._failing.discard(table.index)
        return has_worked

    def index_all(self, table: ClusterTable) -> None:
        self._documents.refresh(table)
        while self._index_some(table, outdated(table)):
            pass

    def _index_some(self, table: ClusterTable, among: Json) -> bool:
        """False if searches see none of those."""
        documents = self._documents.some(table, among, _INDEXED_AT_ONCE)
        self._write_again(table, self._repeated(documents))
        return bool(documents)

    def _embed_some(self, table: ClusterTable) -> bool:
        if not (loaded := self._embedder and self._embedder.ready):
            return False
        versions = self._repeated(
            self._documents.some(table, self.unembedded(table), _EMBEDDED_AT_ONCE)
        )
        embedder = ChunkEmbedder(loaded, table)
        for it in versions:
            it.chunks = embedder.cut(
                it.record or {}, it.former.stored.chunks if it.former else None
            )
        for _ in embedder.embed():
            self.tables = self._catalog.tables()
            if self.stopping.is_set() or not self._catalog.take_lease("indexing", _LEASE_SECONDS):
                return False
        for it in versions:
            assert it.chunks
            embedder.fill(it.chunks)
        self._write_again(table, versions)
        return bool(versions)

    def _repeated(self, documents: list[ClusterDocument]) -> list[DocumentWrite]:
        """A record that has lost a text is indexed without it, so as not to hold up the others."""
        stored = [document.stored for document in documents]
        records, lacking = self._documents.records_at_hand(stored)
        if hashes := {hash for it in stored if it.id in lacking for _, hash in it.outside}:
            if not self._texts or not self._texts.missing(hashes):
                raise FindwellError("unavailable", "Large texts cannot be had from S3.", status=503)
            records, _ = self._documents.records_at_hand(stored)
        return [
            DocumentWrite(it.id, it.stamp, record if it.live else None, former, repeats=True)
            for former, it, record in zip(documents, stored, records, strict=True)
        ]

    def _write_again(self, table: ClusterTable, versions: list[DocumentWrite]) -> None:
        if versions:
            # Read again, so that it has every field that they hold.
            if len(self._writer.put(self._catalog.reloaded(table), versions)) == len(versions):
                self.stopping.wait(_PAUSE_SECONDS / 10)  # its index may be closed for a move
            self._documents.refresh(table)

    def _sweep(self, texts: TextStore) -> bool:
        is_due = self._catalog.take_lease("sweeping", self._sweep_seconds, renew=False)
        if is_due and texts.claim(self._catalog.identity()):
            texts.sweep(self._needed)
        return False

    def _needed(self, hashes: list[str]) -> set[str]:
        """A table whose index cannot be searched is an error, which ends the sweep."""
        if not self._catalog.take_lease("sweeping", self._sweep_seconds):
            raise FindwellError("unavailable", "Another server has taken the sweep over.")
        tables = self._catalog.tables()
        held = {
            "terms": {
                "field": "hashes",
                "include": hashes,
                "size": len(hashes),
                "execution_hint": "map",
            }
        }
        body = {"size": 0, "query": {"terms": {"hashes": hashes}}, "aggs": {"held": held}}
        for table in tables:
            self._documents.refresh(table)
        answers = self._connection.searches([(table.index, body) for table in tables])
        return {it["key"] for answer in answers for it in answer["aggregations"]["held"]["buckets"]}

    def lost_texts(self, table: ClusterTable) -> Iterator[str]:
        for documents in self._documents.walk(table, {"exists": {"field": "hashes"}}):
            hashes = {hash for it in documents for _, hash in it.stored.outside}
            missing = self._texts.missing(hashes) if self._texts else hashes
            ids = [
                it.stored.id
                for it in documents
                if missing & {hash for _, hash in it.stored.outside}
            ]
            # Read again, since the record may have let go of the text in the meantime.
            for each in self._documents.get(table, ids):
                if missing & {hash for _, hash in each.stored.outside}:
                    yield f"The record {shown(each.stored.id)} has lost part of its text."
