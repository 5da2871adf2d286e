"""The engine's surface, on OpenSearch."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from conf.settings import Settings
from engine.lucene import jvm
from engine.model.engine import (
    REBUILT_AT_ONCE,
    REPORTED_IDS,
    Linker,
    SavedText,
    SearchScope,
    being_reindexed,
)
from engine.model.fields import select as selected
from engine.model.schema import check_declaration, check_table_name
from engine.model.writes import Outcome, Write, batches
from engine.opensearch import index_move, layout, migration
from engine.opensearch.catalog import ClusterTable, Listing
from engine.opensearch.cluster import Cluster
from engine.opensearch.connection import RetryBudget, UnavailableError
from engine.opensearch.documents import BRIEF, ClusterDocument
from engine.opensearch.filters import filter_query, permitted
from engine.opensearch.maintenance import ClusterMaintenance, outdated
from engine.opensearch.queries import LIVE, all_of, none_of, with_ids
from engine.opensearch.retriever import ListingChangedError, OpenSearchRetriever
from engine.opensearch.views import TableView
from engine.search.columns import check_selected
from engine.search.engine import Answer, Run, SearchEngine
from engine.search.filters import FilterReader
from engine.search.guards import guard_of
from engine.storage.catalog import CatalogEntry
from findwell import Difference, FindwellError, Record, Rule, Table, TableInfo

_ONLY_REORDERS = (
    "OpenSearch lacks the k-NN plug-in, so Semantic reorders what words find, and Hybrid finds no "
    "more. Install opensearch-knn on every node, and restart Findwell."
)
log = logging.getLogger("findwell")
_HEALTH_SECONDS = 1
_PAGE_BYTES = 8 * 2**20
_PAGE_TEXTS = 200
_LISTED_AT_ONCE = 2000


class OpenSearchEngine(SearchEngine):
    """Keeps records and indexes in a cluster that other servers may share."""

    def __init__(self, settings: Settings, link: Linker, *, short_lived: bool = False) -> None:
        super().__init__(settings, link)
        jvm.start(settings.java_heap_mb, short_lived=short_lived)
        self._cluster = cluster = Cluster(settings)
        self._catalog, self._documents = cluster.catalog, cluster.documents
        self._catalog.mark_served()
        self._has_copied_readers = False
        if self._executor.embedder and not cluster.indexes.has_knn:
            log.warning(_ONLY_REORDERS)
        self._maintenance = ClusterMaintenance(settings, cluster, self._executor.embedder)
        self._maintenance.start()

    def close(self) -> None:
        self._maintenance.stop()
        if self._executor.embedder:
            self._executor.embedder.close()

    def check_available(self) -> None:
        self._catalog.count(RetryBudget(_HEALTH_SECONDS))

    def _visible(self, scope: SearchScope) -> dict[str, TableView]:
        return self._views(self._catalog.tables(scope.tenant), scope)

    def _views(self, tables: Sequence[ClusterTable], scope: SearchScope) -> dict[str, TableView]:
        rules = self._cluster.rules
        return {it.name: TableView(it, rules.of(it)) for it in tables if scope.allows(it.name)}

    def _run(self, scope: SearchScope, run: Run[Answer]) -> Answer:
        """With the tables as they were last read, and once more if they have changed."""
        connection, known = self._cluster.connection, self._catalog.listing(scope.tenant)
        retriever = OpenSearchRetriever(connection, self._documents, known)
        try:
            answer = run(self._views(known.tables, scope), retriever)
            if not retriever.unchecked or self._is_current(known, scope):
                return answer
        except ListingChangedError:
            pass
        except FindwellError as error:  # such as for a table or a field that is new
            if (
                not retriever.unchecked
                or isinstance(error, UnavailableError)
                or self._is_current(known, scope)
            ):
                raise
        return run(self._visible(scope), OpenSearchRetriever(connection, self._documents, None))

    def _is_current(self, known: Listing, scope: SearchScope) -> bool:
        return self._catalog.listing(scope.tenant, anew=True).revision == known.revision

    def describe(self, tenant: str, name: str) -> TableInfo:
        return self._describe(self._catalog.table(tenant, name))

    def describe_all(self, tenant: str) -> list[TableInfo]:
        return list(map(self._describe, self._catalog.tables(tenant)))

    def _describe(self, table: ClusterTable) -> TableInfo:
        self._documents.refresh(table)
        queries = (LIVE, outdated(table), self._maintenance.unembedded(table))
        count, behind, unembedded = self._documents.counts([(table, query) for query in queries])
        unindexed = self._documents.some(
            table, {"term": {"unindexed": True}}, REPORTED_IDS, _source=BRIEF, sort=["written"]
        )
        return TableInfo(
            **asdict(table.schema.declaration),
            name=table.name,
            count=count,
            rebuilding=bool(behind) or self._cluster.indexes.is_outdated(table.state),
            unindexed=[document.stored.id for document in unindexed],
            unembedded=unembedded,
            vectors=self._vectors(table) if self._executor.embedder else 0,
        )

    def _vectors(self, table: ClusterTable) -> int:
        embedded = all_of(LIVE, none_of(self._maintenance.unembedded(table)))
        counted = {"vectors": {"sum": {"field": layout.VECTOR_COUNT}}}
        answer = self._cluster.connection.search(
            table.index, {"query": embedded, "size": 0, "aggs": counted}
        )
        return int(answer["aggregations"]["vectors"]["value"])

    def record_counts(self, tenant: str) -> dict[str, int]:
        tables = self._catalog.tables(tenant)
        counts = self._documents.counts([(table, LIVE) for table in tables])
        return {table.name: count for table, count in zip(tables, counts, strict=True)}

    def has_copied_readers(self) -> bool:
        """What a crawl writes through another server shows here within a second or so."""
        tables = self._maintenance.tables
        self._has_copied_readers |= any(table.entry.has_copied_readers for table in tables)
        return self._has_copied_readers

    def total_records(self) -> int:
        return sum(self._documents.counts([(table, LIVE) for table in self._catalog.tables()]))

    def declare(self, tenant: str, name: str, declaration: Table) -> None:
        def declared(entry: CatalogEntry | None) -> CatalogEntry:
            if entry:
                return entry.declared(declaration, self._settings)
            check_table_name(name)
            return CatalogEntry(tenant, name, check_declaration(declaration, (), self._settings))

        table = self._catalog.change(tenant, name, declared)
        self._documents.refresh(table)
        if self._documents.counts([(table, outdated(table))])[0] <= REBUILT_AT_ONCE:
            self._maintenance.index_all(table)

    def _change_rule(self, tenant: str, name: str, id: str, rule: Rule | None) -> None:
        self._cluster.rules.change(self._catalog.table(tenant, name), id, rule)

    def drop(self, tenant: str, name: str) -> None:
        self._drop(self._catalog.table(tenant, name))

    def drop_tenant(self, tenant: str) -> None:
        for table in self._catalog.tables(tenant):
            self._drop(table)

    def _drop(self, table: ClusterTable) -> None:
        self._catalog.drop(table)
        self._cluster.rules.drop(table)
        if table.state.is_moving:
            self._catalog.store(index_move.progress_id(table), None)

    def write(
        self,
        tenant: str,
        name: str,
        writes: Iterable[Write],
        *,
        wait: bool = True,
        create: Table | None = None,
    ) -> Iterator[Outcome]:
        table = None
        for batch in batches(writes):
            # Once it has been seen, a table that is missing has been dropped.
            outcomes, table = self._cluster.writer.write(
                tenant, name, batch, None if table else create
            )
            self._has_copied_readers |= bool(table and table.entry.has_copied_readers)
            yield from outcomes
        if table is None and create is None:
            self._catalog.table(tenant, name)  # a missing one is an error all the same
        elif table and wait:
            self._documents.refresh(table)

    def delete_matching(self, tenant: str, name: str, given: dict[str, Any]) -> Iterator[Outcome]:
        table = self._catalog.table(tenant, name)
        test = filter_query(FilterReader(table.schema, [table.schema]).read(given), table)
        self._documents.refresh(table)
        if self._documents.counts([(table, all_of(LIVE, none_of(table.as_declared)))])[0]:
            raise being_reindexed(name)
        pages = self._documents.walk(table, all_of(LIVE, test), size=_LISTED_AT_ONCE, _source=BRIEF)
        found = (document.stored for page in pages for document in page)
        return self.write(
            tenant, name, (Write("delete", it.id, only_stamp=it.stamp) for it in found)
        )

    def read(
        self, tenant: str, name: str, ids: Sequence[str], select: list[str] | None = None
    ) -> list[Record]:
        table = self._catalog.table(tenant, name)
        check_selected(select or (), [table.schema])
        return self._records(self._documents.get(table, ids), select)

    def page(
        self, tenant: str, name: str, after: str, limit: int, select: list[str] | None = None
    ) -> tuple[list[Record], str | None]:
        table = self._catalog.table(tenant, name)
        check_selected(select or (), [table.schema])
        self._documents.refresh(table)
        taken: list[ClusterDocument] = []
        size = texts = 0
        for page in self._documents.walk(
            table, LIVE, search_after=[after], size=min(limit + 1, 101)
        ):
            for document in page:
                if len(taken) == limit or size > _PAGE_BYTES or texts > _PAGE_TEXTS:
                    return self._records(taken, select), taken[-1].stored.id
                taken.append(document)
                size += len(document.stored.record)
                texts += len(document.stored.outside)
        return self._records(taken, select), None

    def _records(self, documents: list[ClusterDocument], names: list[str] | None) -> list[Record]:
        stored = [document.stored for document in documents if document.stored.live]
        return [
            {"Id": it.id, "Stamp": it.stamp}
            | (record if names is None else selected(record, names))
            for it, record in zip(stored, self._documents.records(stored, names), strict=True)
        ]

    def _saved_text(self, scope: SearchScope, name: str, id: str) -> SavedText | None:
        table = self._catalog.find(scope.tenant, name) if scope.allows(name) else None
        if not table:
            return None
        guard = guard_of(scope, name, table.schema)
        found = self._documents.some(
            table, all_of(with_ids([id]), LIVE, permitted(table, guard)), 1
        )
        return next((SavedText.of(it, table.schema) for it in self._records(found, None)), None)

    def differences(self) -> Iterator[Difference]:
        """A record and its terms are one document, so only its large texts can be amiss."""
        for table in self._catalog.tables():
            self._documents.refresh(table)
            for message in self._maintenance.lost_texts(table):
                yield Difference(tenant=table.entry.tenant, table=table.name, message=message)

    def reindex(self) -> None:
        for table in self._catalog.tables():
            self._maintenance.index_all(self._catalog.renew(table))

    def checkpoint(self, folder: Path) -> AbstractContextManager[None]:
        return migration.to_records(self._cluster, folder)
