"""A record's vectors: one for each chunk where its index has a graph, or else for its opening."""

from array import array
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from engine.model.fields import root_of
from engine.model.schema import TableSchema
from engine.model.values import digest
from engine.opensearch import layout
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import Json
from engine.opensearch.documents import StoredChunks
from engine.vectors.chunks import Chunk, chunks_of, embedded_roots, hash_of, opening_of
from findwell import Record

if TYPE_CHECKING:
    from engine.vectors.embedder import Loaded

_SHORT_RECORD = 8
"""As in VectorSearcher.java."""
_EMBEDDED_AT_ONCE = 32


def recipe_in(table: ClusterTable, recipe: str, dimensions: int) -> str:
    """What the `embedded` of its records must be, for a model with this recipe."""
    return f"{recipe} {dimensions if table.state.dimensions == dimensions else 'opening'}"


def _text_digest(record: Record, schema: TableSchema) -> str:
    roots = embedded_roots(schema)
    texts = {key: record[key] for key in sorted(record) if root_of(key) in roots}
    return digest(msgspec.json.encode(texts).decode())


def indexed(chunks: StoredChunks, record: Record, table: ClusterTable) -> Json:
    """The document's fields. There are none for the chunks of a text that has since changed."""
    if chunks.text != _text_digest(record, table.schema):
        return {}
    vectors = chunks.each_vector()
    ranked = vectors if len(vectors) <= _SHORT_RECORD else vectors[:1]
    fields: Json = {"embedded": chunks.recipe, layout.VECTOR_COUNT: len(vectors)}
    if vectors:
        fields[layout.VECTORS] = b"".join(ranked)
    if chunks.recipe.endswith(f" {table.state.dimensions}"):
        fields[layout.CHUNKS] = [{"vector": array("b", it).tolist()} for it in vectors]
    return fields


class ChunkEmbedder:
    """Embeds what some records of one table lack."""

    def __init__(self, loaded: "Loaded", table: ClusterTable) -> None:
        self._loaded = loaded
        self._table = table
        self._recipe = recipe_in(table, loaded.recipe(table.schema), loaded.dimensions)
        self._vectors: dict[str, bytes] = {}
        self._lacking: dict[str, str] = {}

    def cut(self, record: Record, former: StoredChunks | None) -> StoredChunks:
        """Without the vectors, which `fill` adds once they are embedded."""
        schema, model = self._table.schema, self._loaded.model
        if self._table.state.dimensions == self._loaded.dimensions:
            cut = list(islice(chunks_of(record, schema, model.tokens), layout.MOST_CHUNKS))
        else:
            cut = [Chunk(0, 0, opening_of(record, schema, model.tokens))]
        hashes = [hash_of(chunk, model.identity) for chunk in cut]
        if former:
            self._vectors |= zip(former.hashes, former.each_vector(), strict=True)
        for hash, chunk in zip(hashes, cut, strict=True):
            if hash not in self._vectors:
                self._lacking[hash] = chunk.text
        spans = [(chunk.start, chunk.end) for chunk in cut]
        return StoredChunks(self._recipe, _text_digest(record, schema), hashes, spans, b"")

    def embed(self) -> Iterator[None]:
        """Yields after each batch, since a long record takes minutes."""
        from engine.vectors.embedder import for_index

        lacking = iter(self._lacking.items())
        while batch := dict(islice(lacking, _EMBEDDED_AT_ONCE)):
            vectors = self._loaded.embed(list(batch.values()))
            self._vectors |= {it: for_index([v]) for it, v in zip(batch, vectors, strict=True)}
            yield

    def fill(self, chunks: StoredChunks) -> None:
        chunks.vectors = b"".join(self._vectors[hash] for hash in chunks.hashes)
