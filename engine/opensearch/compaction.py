"""Merges the index of a table that has gone quiet, as the built-in engine does."""

from engine.model.compaction import MOST_BYTES_TO_COMPACT, has_changed_much
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import ClusterConnection, Json

_STATISTICS = "_stats/docs,store,indexing?filter_path=indices.*.primaries"


class Compaction:
    """OpenSearch keeps replaced records, and the terms as they were sent, until it next merges.

    Its own merges come only with further writes, so a crawled site would take thrice its size.
    """

    def __init__(self, connection: ClusterConnection) -> None:
        self._connection = connection
        self._written: dict[str, int] = {}
        self._compacted: dict[str, int] = {}

    def merge_quiet(self, tables: list[ClusterTable]) -> None:
        """Those that have had no write since the last call."""
        answer = self._connection.call("GET", f"/{self._connection.prefix}*/{_STATISTICS}")
        ours = {it.backing_index for it in tables if not it.state.is_moving}
        found = answer.get("indices", {})
        indexes = {name: found[name]["primaries"] for name in ours & found.keys()}
        before, self._written = self._written, {name: _writes(it) for name, it in indexes.items()}
        self._compacted = {name: self._compacted.get(name, 0) for name in indexes}
        for name, written in self._written.items():
            if written == before.get(name) and self._is_worthwhile(name, indexes[name]):
                # A merge drops only what a commit has made needless for recovery.
                self._connection.call("POST", f"/{name}/_flush")
                merging = "max_num_segments=1&wait_for_completion=false"
                self._connection.call("POST", f"/{name}/_forcemerge?{merging}")
                self._compacted[name] = written

    def _is_worthwhile(self, name: str, statistics: Json) -> bool:
        documents = statistics["docs"]
        # Deleted ones outlast a merge while a lost replica may return.
        changed = max(documents["deleted"], _writes(statistics) - self._compacted[name])
        is_small = statistics["store"]["size_in_bytes"] < MOST_BYTES_TO_COMPACT
        return is_small and has_changed_much(changed, documents["count"])


def _writes(statistics: Json) -> int:
    return int(statistics["indexing"]["index_total"] + statistics["indexing"]["delete_total"])
