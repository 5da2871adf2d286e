"""Reads the documents that hold a table's records."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import msgspec

from conf.validation import shown
from engine.model.fields import root_of
from engine.model.values import digest
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import ClusterConnection, Json
from engine.opensearch.texts import TextStore
from findwell import FindwellError, Record

BRIEF = ["id", "stamp", "live", "written", "token"]
"""All but the record itself."""
Path = list[str | int]
_WALKED_AT_ONCE = 100


class StoredChunks(msgspec.Struct):
    """A record's vectors. They stay when its text changes, to spare embedding what has not."""

    recipe: str
    text: str
    """The digest of the text that they were cut from."""
    hashes: list[str]
    spans: list[tuple[int, int]]
    vectors: bytes
    """A byte for each dimension, one chunk after the other."""

    def each_vector(self) -> list[bytes]:
        size = len(self.vectors) // max(1, len(self.hashes))
        return [self.vectors[n * size : (n + 1) * size] for n in range(len(self.hashes))]


class StoredRecord(msgspec.Struct, omit_defaults=True):
    """What a document keeps. One that is not `live` is a tombstone, with the deletion's stamp."""

    id: str
    stamp: int
    live: bool
    written: int
    """Microseconds since 1970. It orders hits that tie."""
    token: str
    """Tells a writer its own write, when the answer to it was lost."""
    record: str = "{}"
    """JSON, with null in place of each text that is in the store."""
    outside: list[tuple[Path, str]] = []
    """Where in the record each such text belongs, and its hash."""
    outline: str | None = None
    """JSON: its sections, which would take longer to work out than the rest of a search."""
    chunks: StoredChunks | None = None
    embedded: str | None = None
    """The chunks' recipe, if they are those of its present text."""


class ClusterDocument(msgspec.Struct):
    """A stored record, with the numbers that guard a write over it."""

    stored: StoredRecord = msgspec.field(name="_source")
    sequence: int = msgspec.field(name="_seq_no", default=0)
    term: int = msgspec.field(name="_primary_term", default=0)
    index: str = msgspec.field(name="_index", default="")


def as_documents(hits: Iterable[Json]) -> list[ClusterDocument]:
    return msgspec.convert(list(hits), list[ClusterDocument])


class DocumentStore:
    """Reads documents, and joins their large texts to them."""

    def __init__(self, connection: ClusterConnection, texts: TextStore | None) -> None:
        self._connection = connection
        self._texts = texts

    def get(
        self, table: ClusterTable, ids: Sequence[str], only: Sequence[str] = ()
    ) -> list[ClusterDocument]:
        """Those that exist, tombstones too, as the last answered write has left them."""
        if not ids:
            return []
        # A replica that is catching up may be behind.
        path = f"/{table.index}/_mget?preference=_primary"
        path += f"&_source_includes={','.join(only)}" if only else ""
        found = self._connection.call("POST", path, {"ids": list(map(digest, ids))})["docs"]
        return as_documents(document for document in found if document["found"])

    def some(
        self, table: ClusterTable, query: Json, size: int, **more: Any
    ) -> list[ClusterDocument]:
        """Of those that searches see."""
        body = {"query": query, "size": size, "seq_no_primary_term": True, **more}
        answer = self._connection.search("" if "pit" in more else table.index, body)
        return as_documents(answer["hits"]["hits"])

    def walk(
        self,
        table: ClusterTable,
        query: Json,
        *,
        order: Sequence[str] = ("id",),
        size: int = _WALKED_AT_ONCE,
        **more: Any,
    ) -> Iterator[list[ClusterDocument]]:
        """A page at a time. `order` names fields of `StoredRecord`, and ends in the id."""
        more |= {"sort": list(order), "track_total_hits": False}
        while some := self.some(table, query, size, **more):
            yield some
            more["search_after"] = [getattr(some[-1].stored, name) for name in order]

    def counts(self, asked: Sequence[tuple[ClusterTable, Json]]) -> list[int]:
        counting = {"size": 0, "track_total_hits": True}
        searches = [(table.index, counting | {"query": query}) for table, query in asked]
        return [it["hits"]["total"]["value"] for it in self._connection.searches(searches)]

    def refresh(self, table: ClusterTable) -> None:
        """Lets searches see every answered write."""
        self._connection.call("POST", f"/{table.index}/_refresh")

    def records(
        self, stored: Sequence[StoredRecord], names: Sequence[str] | None = None
    ) -> list[Record]:
        """Whole, or with `names` at least in those fields."""
        records, lacking = self.records_at_hand(stored, names)
        if lacking:
            why = "The log says why." if self._texts else "The setting [storage] url is empty."
            message = f"The text of the record {shown(min(lacking))} cannot be had from S3. {why}"
            raise FindwellError("unavailable", message, status=503)
        return records

    def records_at_hand(
        self, stored: Sequence[StoredRecord], names: Sequence[str] | None = None
    ) -> tuple[list[Record], set[str]]:
        """With None for a text that cannot be had, and the ids of the records that lack one."""
        roots = None if names is None else set(map(root_of, names))
        records: list[Record] = [msgspec.json.decode(each.record) for each in stored]
        places = [
            (each.id, record, path, hash)
            for each, record in zip(stored, records, strict=True)
            for path, hash in each.outside
            if roots is None or root_of(str(path[0])) in roots
        ]
        hashes = {hash for *_, hash in places}
        texts = self._texts.load(hashes) if self._texts and hashes else {}
        for _, record, path, hash in places:
            holder: Any = reduce(getitem, path[:-1], record)  # type: ignore[arg-type]
            holder[path[-1]] = texts.get(hash)
        return records, {id for id, *_, hash in places if hash not in texts}
