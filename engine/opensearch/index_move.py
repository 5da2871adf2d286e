"""Moves a table to a new index behind its alias, while it is searched and written.

Documents are copied in the order of each shard's sequence numbers, so one that is written meanwhile
is met again. The catalog holds how far that has come. For the last few, the old index refuses
writes, which wait and try again. It is never opened again, so none can be left behind in it.
"""

import dataclasses
import logging
import time
from collections.abc import Callable

from msgspec.structs import replace

from conf.settings import Settings
from conf.validation import shown
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.cluster import Cluster
from engine.opensearch.connection import Json
from engine.opensearch.documents import ClusterDocument, as_documents
from engine.opensearch.writer import DocumentWrite
from findwell import FindwellError

_COPIED_AT_ONCE = 200
log = logging.getLogger("findwell")

Repeater = Callable[[list[ClusterDocument]], list[DocumentWrite]]


class IndexMove:
    """Each call does a little, and any server can make the next."""

    def __init__(self, settings: Settings, cluster: Cluster, repeater: Repeater) -> None:
        self._cluster = cluster
        self._call = cluster.connection.call
        self._catalog, self._indexes = cluster.catalog, cluster.indexes
        self._repeater = repeater
        self._longest_write = settings.engine.patience_seconds + settings.limits.search_seconds

    def is_due(self, table: ClusterTable) -> bool:
        return self._indexes.is_outdated(table.state) or self._may_delete_former(table)

    def _may_delete_former(self, table: ClusterTable) -> bool:
        """A write that still names a deleted index would make it anew."""
        return 0 < table.state.moved_at < time.time() - self._longest_write

    def advance(self, table: ClusterTable) -> None:
        if not table.state.format:
            self._catalog.adopt(table)
        elif not self._indexes.is_outdated(table.state):
            self._indexes.drop(table.index, below=table.state.number)
            self._catalog.change_state(table, lambda state: replace(state, moved_at=0))
        elif not table.state.is_moving:
            self._begin(table)
        elif self._indexes.inspect(table.index, table.state).number > table.state.number:
            self._end(table)
        elif not self._copy_some(table):
            self._switch(table)

    def _begin(self, table: ClusterTable) -> None:
        log.info("The table %s is being moved to a new index.", shown(table.name))
        next_index = f"{table.index}-{table.state.number + 1}"
        self._indexes.make_for(table.schema, next_index, _next_alias(table))
        try:
            self._catalog.change_state(table, lambda state: replace(state, is_moving=True))
        except FindwellError as error:
            if error.code == "unknown_table":
                self._indexes.drop(table.index)
            raise

    def _copy_some(self, table: ClusterTable) -> bool:
        """False once it has caught up with what was written before the call."""
        done = self._catalog.stored(progress_id(table)) or {}
        safe = {shard: it["global_checkpoint"] for shard, it in self._sequences(table).items()}
        self._call("POST", f"/{_old_index(table)}/_refresh")
        has_more = False
        for shard, last in safe.items():
            body = {
                "query": {"range": {"_seq_no": {"gt": done.get(shard, -1), "lte": last}}},
                "size": _COPIED_AT_ONCE,
                "sort": ["_seq_no"],
                "seq_no_primary_term": True,
                "track_total_hits": False,
            }
            only = f"_shards:{shard}|_primary"
            answer = self._cluster.connection.search(_old_index(table), body, preference=only)
            if documents := as_documents(answer["hits"]["hits"]):
                self._copy(table, documents)
                done[shard] = documents[-1].sequence
                self._catalog.store(progress_id(table), done)
            has_more |= len(documents) == _COPIED_AT_ONCE
        return has_more

    def _copy(self, table: ClusterTable, documents: list[ClusterDocument]) -> None:
        table = self._catalog.reloaded(table)  # so that it has every field that they hold
        alias = _next_alias(table)
        into = dataclasses.replace(
            table, index=alias, state=self._indexes.inspect(alias, table.state)
        )
        self._cluster.writer.put(table, self._repeater(documents), into=into)

    def _sequences(self, table: ClusterTable) -> dict[str, Json]:
        """Of each primary shard."""
        index = _old_index(table)
        shards = self._call("GET", f"/{index}/_stats/docs?level=shards")["indices"][index]["shards"]
        return {n: it["seq_no"] for n in shards for it in shards[n] if it["routing"]["primary"]}

    def _switch(self, table: ClusterTable) -> None:
        old, alias = _old_index(table), _next_alias(table)
        if not self._call("PUT", f"/{old}/_block/write").get("shards_acknowledged", True):
            return
        sequences = self._sequences(table)
        [settings] = self._call("GET", f"/{old}/_settings/index.number_of_shards").values()
        is_whole = len(sequences) == int(settings["settings"]["index"]["number_of_shards"])
        if not is_whole or any(
            it["global_checkpoint"] < it["max_seq_no"] for it in sequences.values()
        ):
            return
        while self._copy_some(table):
            pass
        self._indexes.map_fields(alias, self._catalog.reloaded(table).schema)
        self._call("POST", f"/{alias}/_refresh")
        held, copied = (self._call("GET", f"/{it}/_count")["count"] for it in (old, alias))
        if copied != held:
            self._catalog.store(progress_id(table), None)
            message = (
                f"The new index has {copied:,} of {held:,} documents, so the copy starts again."
            )
            raise FindwellError("unavailable", message, status=503)
        new = f"{table.index}-{table.state.number + 1}"
        actions = [
            {"remove": {"index": old, "alias": table.index}},
            {"remove": {"index": new, "alias": alias}},
            {"add": {"index": new, "alias": table.index}},
        ]
        self._call("POST", "/_aliases", {"actions": actions})
        self._end(table)

    def _end(self, table: ClusterTable) -> None:
        self._indexes.map_fields(table.index, self._catalog.reloaded(table).schema)
        self._catalog.store(progress_id(table), None)
        self._catalog.change_state(
            table,
            lambda state: replace(
                self._indexes.inspect(table.index, state), is_moving=False, moved_at=time.time()
            ),
        )
        log.info("The table %s has been moved.", shown(table.name))


def progress_id(table: ClusterTable) -> str:
    return f"move-{table.entry.key}-{table.state.number}"


def _old_index(table: ClusterTable) -> str:
    return f"{table.index}-{table.state.number}"


def _next_alias(table: ClusterTable) -> str:
    return f"{_old_index(table)}-next"
