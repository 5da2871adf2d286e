"""Tantivy in this process: what retrieval alone costs, with no HTTP, passages or stored fields."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import tantivy

from bench.queries import Query
from findwell import Record

TANTIVY = "Tantivy, in process"
_WEIGHTS = {"Title": 5.0, "Text": 1.0}


class TantivyReference:
    """Titles and texts with Tantivy's English stemmer. It filters, but counts no facets."""

    def __init__(self, folder: Path, records: Iterable[Record]) -> None:
        schema = tantivy.SchemaBuilder()
        for name in _WEIGHTS:
            schema.add_text_field(name, tokenizer_name="en_stem")
        schema.add_text_field("Host", tokenizer_name="raw")
        folder.mkdir()
        self._index = tantivy.Index(schema.build(), str(folder))
        writer = self._index.writer()
        for record in records:
            fields = {name: record.get(name, "") for name in (*_WEIGHTS, "Host")}
            writer.add_document(tantivy.Document(**fields))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()

    def latencies(self, queries: Sequence[Query]) -> list[float]:
        """Milliseconds to parse and run each query."""
        searcher, times = self._index.searcher(), []
        for query in queries:
            text = query.phrase()
            if query.hosts:
                text = f"+({text}) +Host: IN [{' '.join(query.hosts)}]"
            started = time.perf_counter()
            parsed = self._index.parse_query(text, list(_WEIGHTS), field_boosts=_WEIGHTS)
            hits = searcher.search(parsed, query.limit, count=False).hits
            times.append((time.perf_counter() - started) * 1000)
            assert hits, f"Tantivy found nothing for {text}"
        return times
