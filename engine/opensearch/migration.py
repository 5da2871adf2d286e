"""Copies tables, rules, records and tombstones between a cluster and the built-in RocksDB."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from conf.pages import PAGE_TABLES
from conf.settings import SettingsError
from conf.validation import shown
from engine.model import codec
from engine.model.fields import field_values
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.cluster import Cluster
from engine.opensearch.connection import Json
from engine.opensearch.documents import BRIEF
from engine.opensearch.queries import LIVE
from engine.opensearch.writer import DocumentWrite
from engine.storage import catalog
from engine.storage.catalog import CatalogEntry
from engine.storage.database import Batch, RocksDatabase
from engine.storage.records import Pointer, TableRecords, TableState
from findwell import FindwellError, Record
from runtime.data_folder import DataFolder

_KEPT_FOR = "1h"
_RENEW_SECONDS = 600
_HELD_SHARDS = 200
_MOVED_AT_ONCE = 200


class _Moment(NamedTuple):
    """A point in time of one table."""

    id: str
    shards: int


def _refuse(message: str) -> None:
    raise SettingsError(message)


@contextmanager
def to_records(cluster: Cluster, folder: Path) -> Iterator[None]:
    """Copies each table on leaving, as it was at one moment, and the format file beside `folder`.

    For the tables that the crawl state must agree with, that moment is on entering. The others have
    theirs in turn, since a node keeps only 300 shards open at a point in time.
    """
    connection = cluster.connection
    with ExitStack() as stack:
        tables = cluster.catalog.tables()
        crawled: dict[str, _Moment] = {}
        for table in tables:
            if (
                table.name in PAGE_TABLES
                and sum(it.shards for it in crawled.values()) < _HELD_SHARDS
            ):
                crawled[table.index] = stack.enter_context(_moment(cluster, table))
        yield
        renewed_at = time.monotonic()
        data = DataFolder(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder.parent))))
        with closing(RocksDatabase(data, _refuse)) as database:
            for listed in tables:
                held = crawled.get(listed.index)
                with nullcontext(held) if held else _moment(cluster, listed) as moment:
                    # Read again, so that it has every field that the records hold.
                    for _ in _copy_out(cluster, cluster.catalog.reloaded(listed), moment, database):
                        if time.monotonic() > renewed_at + _RENEW_SECONDS:
                            renewed_at = time.monotonic()
                            for waiting in crawled.values():
                                connection.search("", {"size": 0, "pit": _kept(waiting)})
        (data.path / "records").rename(folder)
        data.format_file.rename(folder.parent / data.format_file.name)


@contextmanager
def _moment(cluster: Cluster, table: ClusterTable) -> Iterator[_Moment]:
    cluster.documents.refresh(table)
    path = f"/{table.index}/_search/point_in_time?keep_alive={_KEPT_FOR}"
    made = cluster.connection.call("POST", f"{path}&allow_partial_pit_creation=false")
    try:
        yield _Moment(made["pit_id"], made["_shards"]["total"])
    finally:
        with suppress(FindwellError):  # it ends by itself
            cluster.connection.call(
                "DELETE", "/_search/point_in_time", {"pit_id": [made["pit_id"]]}
            )


def _kept(moment: _Moment) -> Json:
    return {"id": moment.id, "keep_alive": _KEPT_FOR}


def _copy_out(
    cluster: Cluster, table: ClusterTable, moment: _Moment, database: RocksDatabase
) -> Iterator[None]:
    """Yields after each batch."""
    records, state = TableRecords(database, bytes.fromhex(table.entry.key)), TableState()
    by_age = ("written", "id")  # the order in which hits tie
    for documents in cluster.documents.walk(
        table, {"match_all": {}}, order=by_age, pit=_kept(moment)
    ):
        stored = [document.stored for document in documents]
        batch: Batch = {}
        for each, record in zip(stored, cluster.documents.records(stored), strict=True):
            state.sequence += 1
            state.count += each.live
            version = state.sequence if each.live else 0
            if each.live:
                values = field_values(record, table.schema.columns)
                records.add(batch, version, each.id, each.stamp, record, values)
            batch[records.id_key(each.id)] = codec.encode((version, each.stamp))
        database.check_room(sum(len(value or b"") for value in batch.values()))
        database.write(batch, sync=False)
        yield
    for id, rule in cluster.rules.of(table).by_id.items():
        database.write(records.saved_rule(id, rule), sync=False)
    database.write(table.entry.saved() | {records.state_key: codec.encode(state)})


@dataclass
class MigratedTable:
    """What became of one table."""

    tenant: str
    name: str
    records: int
    copied: int = 0
    differences: list[str] = field(default_factory=list)


class ClusterMigration:
    """Copies only what the cluster lacks, so it resumes, and catches up when it is run again."""

    def __init__(self, data: DataFolder, cluster: Cluster) -> None:
        self._database = RocksDatabase(data, _refuse)
        self._cluster = cluster
        self._entries = list(catalog.entries(self._database))

    def close(self) -> None:
        self._database.close()

    def count(self) -> int:
        return sum(self._records(entry).state.count for entry in self._entries)

    def check_target(self) -> None:
        keys = {entry.key for entry in self._entries}
        for table in self._cluster.catalog.tables():
            if table.entry.key not in keys:
                raise SettingsError(
                    f"The cluster has a table {shown(table.name)} that is no copy of one here, so "
                    "nothing was copied. Drop it there, or give another [engine] prefix."
                )

    def has_been_served(self) -> bool:
        """Whether a server may have changed what an earlier run copied."""
        return bool(self._cluster.catalog.count()) and self._cluster.catalog.was_served()

    def run(self, advance: Callable[[int], None]) -> Iterator[MigratedTable]:
        """`advance` is told of each record twice: when it is copied, and when it is verified."""
        for entry in self._entries:
            table = self._cluster.catalog.change(entry.tenant, entry.name, lambda _, it=entry: it)  # type: ignore[misc]
            records = self._records(entry)
            moved = MigratedTable(entry.tenant, entry.name, records.state.count)
            if not self._cluster.rules.replace_all(table, records.rules()):
                moved.differences.append("Its rules differ.")
            for step in (self._copy, self._verify):
                pointers = records.every()
                while some := dict(islice(pointers, _MOVED_AT_ONCE)):
                    step(table, records, some, moved)
                    advance(sum(bool(pointer.version) for pointer in some.values()))
            self._cluster.documents.refresh(table)
            answer = self._cluster.connection.call(
                "POST", f"/{table.index}/_count", {"query": LIVE}
            )
            if answer["count"] != moved.records:
                moved.differences.append(f"It has {answer['count']:,} records in the cluster.")
            yield moved

    def _records(self, entry: CatalogEntry) -> TableRecords:
        return TableRecords(self._database, bytes.fromhex(entry.key))

    def _copy(
        self,
        table: ClusterTable,
        records: TableRecords,
        some: dict[str, Pointer],
        moved: MigratedTable,
    ) -> None:
        held = {it.stored.id: it for it in self._cluster.documents.get(table, list(some), BRIEF)}
        versions = [
            # Its version as the time of writing keeps the order of hits that tie.
            DocumentWrite(id, it.stamp, _record(records, it), held.get(id), it.version)
            for id, it in some.items()
            if id not in held or held[id].stored.stamp < it.stamp
        ]
        if versions:
            self._cluster.writer.put(table, versions)
            moved.copied += len(versions)

    def _verify(
        self,
        table: ClusterTable,
        records: TableRecords,
        some: dict[str, Pointer],
        moved: MigratedTable,
    ) -> None:
        stored = [document.stored for document in self._cluster.documents.get(table, list(some))]
        found = {
            it.id: (it.stamp, record if it.live else None)
            for it, record in zip(stored, self._cluster.documents.records(stored), strict=True)
        }
        for id, pointer in some.items():
            if found.get(id) != (pointer.stamp, _record(records, pointer)):
                moved.differences.append(f"The record {shown(id)} differs.")


def _record(records: TableRecords, pointer: Pointer) -> Record | None:
    [head] = records.heads([pointer.version])
    return records.whole(pointer.version, head) if head else None
