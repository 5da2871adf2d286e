"""The built-in engine: RocksDB and Lucene in this process."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from conf.settings import Settings
from engine.embedded import consistency, reader, scan
from engine.embedded.closed_table import ClosedTable, lacks_readers
from engine.embedded.deletions import deletions
from engine.embedded.limiter import SearchLimiter
from engine.embedded.periodic_task import PeriodicTask
from engine.embedded.retriever import EmbeddedRetriever
from engine.embedded.table import INDEXES, LiveTable
from engine.lucene import jvm
from engine.model.engine import (
    REPORTED_IDS,
    Linker,
    SavedText,
    SearchScope,
    being_reindexed,
)
from engine.model.schema import check_declaration, check_table_name
from engine.model.writes import Outcome, Write, batches
from engine.search.columns import check_selected
from engine.search.engine import Answer, Run, SearchEngine
from engine.search.filters import FilterReader, GuardReader
from engine.search.plan import Filter
from engine.search.sources import unknown_table
from engine.storage import catalog
from engine.storage.database import RocksDatabase
from findwell import Difference, Record, Rule, SearchRequest, SearchResponse, Table, TableInfo
from runtime.data_folder import DataFolder
from runtime.errors import StorageError

if TYPE_CHECKING:  # it needs NumPy, which would slow every start
    from engine.embedded.vector_indexer import VectorIndexer

# More than one, so that a large table holds up no other. Each fills a buffer on Java's heap.
_REBUILDS_AT_ONCE = 2


class EmbeddedEngine(SearchEngine):
    """Owns the records and indexes in `settings.data`. Hold the folder's lock while it is open."""

    def __init__(
        self,
        settings: Settings,
        link: Linker,
        on_damage: Callable[[str], None],
        *,
        short_lived: bool = False,
    ) -> None:
        """`on_damage` is told if the records turn out to be damaged, and should end the process."""
        super().__init__(settings, link)
        self._database = RocksDatabase(DataFolder(settings.data), on_damage)
        self._short_lived = short_lived
        self._limiter = SearchLimiter()
        self._changing = threading.Lock()
        # By tenant. The inner dicts are replaced, never changed, so reading needs no lock.
        self._tables: dict[str, dict[str, LiveTable]] = {}
        self._vector_indexers: dict[LiveTable, VectorIndexer] = {}
        has_vectors = settings.semantic.enabled
        jvm.start(settings.java_heap_mb, short_lived=short_lived, has_vectors=has_vectors)
        for entry in catalog.entries(self._database):
            try:
                self._open(entry)
            except jvm.LuceneError as error:
                raise StorageError(
                    f"The index of {entry.name} cannot be made; the records are unharmed. Give "
                    f"it more java_heap_mb or disk space. {str(error).splitlines()[0]}"
                ) from None
        in_use = {table.entry.key for table in self._all_tables()}
        for folder in (settings.data / INDEXES).glob("*"):
            if folder.name not in in_use:  # its table was being dropped when the server died
                shutil.rmtree(folder, ignore_errors=True)
        self._tasks = [
            PeriodicTask("keep_fresh", LiveTable.keep_fresh, self._all_tables, 0.5),
            PeriodicTask("maintain", LiveTable.maintain, self._all_tables, 0.5),
            *(
                PeriodicTask("rebuild", LiveTable.rebuild_if_outdated, self._smallest_first, 0.5)
                for _ in range(_REBUILDS_AT_ONCE)
            ),
        ]
        if has_vectors:
            self._tasks.append(PeriodicTask("embed", self._embed_some, self._all_tables, 0.3))
        for task in self._tasks:
            task.start()

    def close(self) -> None:
        for task in self._tasks:
            task.stopping.set()
        if self._executor.embedder:
            self._executor.embedder.close()
        for table in self._all_tables():
            table.close()
        for task in self._tasks:
            task.join()
        self._database.close()

    def search(self, request: SearchRequest, scope: SearchScope) -> SearchResponse:
        has_permit = self._limiter.acquire()
        try:
            return super().search(request, scope)
        finally:
            if has_permit:
                self._limiter.release()

    def check_available(self) -> None:
        """It is for as long as the process runs."""

    def _run(self, scope: SearchScope, run: Run[Answer]) -> Answer:
        return run(self._visible(scope), EmbeddedRetriever())

    def _all_tables(self) -> list[LiveTable]:
        return [table for tables in list(self._tables.values()) for table in tables.values()]

    def _smallest_first(self) -> list[LiveTable]:
        outdated = (table for table in self._all_tables() if table.is_outdated)
        return sorted(outdated, key=lambda table: table.records.state.count)

    def _open(self, entry: catalog.CatalogEntry) -> LiveTable:
        table = LiveTable(entry, self._database, self._settings, short_lived=self._short_lived)
        if table.vectors and (embedder := self._executor.embedder):
            from engine.embedded.vector_indexer import VectorIndexer

            self._vector_indexers[table] = VectorIndexer(table, table.vectors, embedder)
        tables = self._tables.get(entry.tenant, {}) | {entry.name: table}
        self._tables[entry.tenant] = dict(sorted(tables.items()))
        return table

    def _embed_some(self, table: LiveTable) -> bool:
        indexer = self._vector_indexers.get(table)
        return bool(indexer and indexer.advance())

    def _table(self, tenant: str, name: str) -> LiveTable:
        tables = self._tables.get(tenant, {})
        if name not in tables:
            raise unknown_table(name, list(tables))
        return tables[name]

    def _table_or_new(self, tenant: str, name: str, declaration: Table) -> tuple[LiveTable, bool]:
        with self._changing:
            if table := self._tables.get(tenant, {}).get(name):
                return table, False
            check_table_name(name)
            entry = catalog.CatalogEntry(
                tenant, name, check_declaration(declaration, (), self._settings)
            )
            self._database.check_room(0)
            self._database.write(entry.saved())
            return self._open(entry), True

    def describe(self, tenant: str, name: str) -> TableInfo:
        return self._describe(self._table(tenant, name))

    def describe_all(self, tenant: str) -> list[TableInfo]:
        return [self._describe(table) for table in self._tables.get(tenant, {}).values()]

    def _describe(self, table: LiveTable) -> TableInfo:
        snapshot, indexer = table.pin(), self._vector_indexers.get(table)
        versions, _ = scan.versions(snapshot, Filter("unindexed"), count=REPORTED_IDS)
        return TableInfo(
            **asdict(table.schema.declaration),
            name=table.name,
            count=table.records.state.count,
            rebuilding=table.is_rebuilding,
            unindexed=[head.id for head in table.records.heads(versions) if head],
            unembedded=indexer.backlog() if indexer else 0,
            vectors=table.vectors.size if table.vectors else 0,
        )

    def declare(self, tenant: str, name: str, declaration: Table) -> None:
        table, is_new = self._table_or_new(tenant, name, declaration)
        if not is_new:
            table.declare(declaration)

    def _change_rule(self, tenant: str, name: str, id: str, rule: Rule | None) -> None:
        self._table(tenant, name).change_rule(id, rule)

    def drop(self, tenant: str, name: str) -> None:
        self._drop(self._table(tenant, name))

    def drop_tenant(self, tenant: str) -> None:
        for table in self._tables.get(tenant, {}).values():
            self._drop(table)

    def record_counts(self, tenant: str) -> dict[str, int]:
        return {name: it.records.state.count for name, it in self._tables.get(tenant, {}).items()}

    def _drop(self, table: LiveTable, *, only_if_unused: bool = False) -> None:
        with self._changing:
            tables = self._tables[table.entry.tenant]
            if table in tables.values() and table.drop(only_if_unused=only_if_unused):
                rest = {name: other for name, other in tables.items() if other is not table}
                self._tables[table.entry.tenant] = rest
                self._vector_indexers.pop(table, None)

    def write(
        self,
        tenant: str,
        name: str,
        writes: Iterable[Write],
        *,
        wait: bool = True,
        create: Table | None = None,
    ) -> Iterator[Outcome]:
        if create is None or name in self._tables.get(tenant, {}):
            table, is_new = self._table(tenant, name), False
        else:
            table, is_new = self._table_or_new(tenant, name, create)
        try:
            for batch in batches(writes):
                yield from table.write(batch)
        finally:
            table.publish(wait=wait)
            if is_new:
                self._drop(table, only_if_unused=True)

    def delete_matching(self, tenant: str, name: str, given: dict[str, Any]) -> Iterator[Outcome]:
        table = self._table(tenant, name)
        test = FilterReader(table.schema, [table.schema]).read(given)
        if table.may_lack_fields:
            raise being_reindexed(name)
        table.publish(wait=True)
        return self.write(tenant, name, deletions(table, test))

    def read(
        self, tenant: str, name: str, ids: Sequence[str], select: list[str] | None = None
    ) -> list[Record]:
        table = self._table(tenant, name)
        check_selected(select or (), [table.schema])
        return reader.read(table, ids, select)

    def page(
        self, tenant: str, name: str, after: str, limit: int, select: list[str] | None = None
    ) -> tuple[list[Record], str | None]:
        table = self._table(tenant, name)
        check_selected(select or (), [table.schema])
        return reader.page(table, after, limit, select)

    def _saved_text(self, scope: SearchScope, name: str, id: str) -> SavedText | None:
        table = self._visible(scope).get(name)
        if isinstance(table, ClosedTable):
            raise table.refusal()
        return reader.saved_text(table, id, scope) if table else None

    def has_copied_readers(self) -> bool:
        return any(table.entry.has_copied_readers for table in self._all_tables())

    def total_records(self) -> int:
        return sum(table.records.state.count for table in self._all_tables())

    def differences(self) -> Iterator[Difference]:
        self._database.verify()
        for table in self._all_tables():
            for message in consistency.differences(table):
                yield Difference(tenant=table.entry.tenant, table=table.name, message=message)

    def reindex(self) -> None:
        for table in self._all_tables():
            table.rebuild()
            if table.vectors:
                table.vectors.discard()

    @contextmanager
    def checkpoint(self, folder: Path) -> Iterator[None]:
        self._database.checkpoint(folder)
        yield

    def _visible(self, scope: SearchScope) -> dict[str, LiveTable | ClosedTable]:
        tables = self._tables.get(scope.tenant, {})
        visible = {name: table for name, table in tables.items() if scope.allows(name)}
        for name, table in visible.items() if scope.filter else ():
            # The old index may lack the terms that would hide a record.
            is_stale = table.may_lack_fields and table.is_searchable
            if is_stale and GuardReader(table.schema).read(scope.filter or {}).negates:
                raise being_reindexed(name)
        return {
            name: ClosedTable(table) if lacks_readers(table, scope) else table
            for name, table in visible.items()
        }
