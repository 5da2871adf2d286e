"""Moves a table to a new index behind its alias, while it is searched and written.

Documents are copied in the order of each shard's sequence numbers, so one that is written meanwhile
is met again. The catalog holds how far that has come. For the last few, the old index refuses
writes, which wait and try again.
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
from engine.opensearch.indexes import IndexState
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
        elif self._indexes.inspect(table.index, table.state).number > table.state.number:
            self._end(table)
        elif not (table.state.is_moving and self._catalog.stored(progress_id(table))):
            self._begin(table)
        elif not self._copy_some(table, _next_alias(table)):
            self._switch(table)

    def _begin(self, table: ClusterTable) -> None:
        def moving(state: IndexState) -> IndexState:
            return replace(state, is_moving=state.is_moving or state.number == table.state.number)

        log.info("The table %s is being moved to a new index.", shown(table.name))
        self._indexes.make_for(table.schema, _next_index(table), _next_alias(table))
        try:
            self._catalog.change_state(self._catalog.reloaded(table), moving)
        except FindwellError as error:
            if error.code == "unknown_table":
                self._indexes.drop(table.index)
            raise
        self._catalog.store(progress_id(table), {"done": {}})

    def _copy_some(self, table: ClusterTable, alias: str) -> bool:
        """False once it has caught up with what was written before the call."""
        done = (self._catalog.stored(progress_id(table)) or {}).get("done", {})
        safe = {shard: it["global_checkpoint"] for shard, it in self._sequences(table).items()}
        self._call("POST", f"/{table.backing_index}/_refresh")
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
            answer = self._cluster.connection.search(table.backing_index, body, preference=only)
            if documents := as_documents(answer["hits"]["hits"]):
                self._copy(table, documents, alias)
                done[shard] = documents[-1].sequence
                self._catalog.store(progress_id(table), {"done": done})
            has_more |= len(documents) == _COPIED_AT_ONCE
        return has_more

    def _copy(self, table: ClusterTable, documents: list[ClusterDocument], alias: str) -> None:
        table = self._catalog.reloaded(table)  # so that it has every field that they hold
        self._indexes.map_fields(alias, table.schema)
        state = self._indexes.inspect(alias, table.state)
        into = dataclasses.replace(table, index=alias, state=state)
        self._cluster.writer.put(table, self._repeater(documents), into=into)

    def _sequences(self, table: ClusterTable) -> dict[str, Json]:
        """Of each primary shard."""
        index = table.backing_index
        shards = self._call("GET", f"/{index}/_stats/docs?level=shards")["indices"][index]["shards"]
        return {n: it["seq_no"] for n in shards for it in shards[n] if it["routing"]["primary"]}

    def _switch(self, table: ClusterTable) -> None:
        old, new, alias = table.backing_index, _next_index(table), _next_alias(table)
        try:
            self._copy_last(table, alias)
            self._indexes.map_fields(alias, self._catalog.reloaded(table).schema)
            self._call("POST", f"/{alias}/_refresh")
            held, copied = (self._call("GET", f"/{it}/_count")["count"] for it in (old, alias))
            if copied != held:
                self._catalog.store(progress_id(table), None)
                self._call("DELETE", f"/{new}")
                raise _postponed(f"The new index had {copied:,} documents, not {held:,}.")
        except Exception:
            self._call("PUT", f"/{old}/_settings", {"index.blocks.write": False})
            raise
        actions = [
            {"remove": {"index": old, "alias": table.index}},
            {"remove": {"index": new, "alias": alias}},
            {"add": {"index": new, "alias": table.index}},
        ]
        self._call("POST", "/_aliases", {"actions": actions})
        self._end(table)

    def _copy_last(self, table: ClusterTable, alias: str) -> None:
        old = table.backing_index
        blocked = self._call("PUT", f"/{old}/_block/write")
        # An index that was blocked already is not listed.
        if blocked["indices"] and not blocked["shards_acknowledged"]:
            raise _postponed("Not all of its shards have stopped writing.")
        [settings] = self._call("GET", f"/{old}/_settings/index.number_of_shards").values()
        for _ in self._cluster.connection.retry_budget():
            shards = self._sequences(table).values()
            settled = sum(it["global_checkpoint"] == it["max_seq_no"] for it in shards)
            if settled == int(settings["settings"]["index"]["number_of_shards"]):
                while self._copy_some(table, alias):
                    pass
                return
        raise _postponed("Not all copies of its shards have the last writes.")

    def _end(self, table: ClusterTable) -> None:
        if self._catalog.stored(progress_id(table)):
            # A server that stalled past its lease may have opened the old index again.
            self._copy_last(table, table.index)
        self._indexes.map_fields(table.index, self._catalog.reloaded(table).schema)
        self._catalog.store(progress_id(table), None)
        self._catalog.change_state(
            table,
            lambda state: replace(
                self._indexes.inspect(table.index, state), is_moving=False, moved_at=time.time()
            ),
        )
        log.info("The table %s has been moved.", shown(table.name))


def _postponed(cause: str) -> FindwellError:
    return FindwellError("unavailable", f"{cause} The move is tried again.", status=503)


def progress_id(table: ClusterTable) -> str:
    return f"move-{table.entry.key}-{table.state.number}"


def _next_index(table: ClusterTable) -> str:
    return f"{table.index}-{table.state.number + 1}"


def _next_alias(table: ClusterTable) -> str:
    return f"{table.backing_index}-next"
