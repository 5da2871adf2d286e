"""Makes, maps and drops the indexes behind the tables' aliases."""

from collections.abc import Mapping
from functools import cached_property

import msgspec
from msgspec.structs import replace

from conf.backends import EngineSettings
from engine.model.schema import TableSchema
from engine.opensearch import layout
from engine.opensearch.connection import NOT_FOUND, ClusterConnection, Json, RefusedError

_MOST_LANGUAGES = 200
_FORBIDDEN = 403


class IndexState(msgspec.Struct, frozen=True):
    """What a search must know of a table's index before it asks it anything."""

    number: int = 1
    """The index is named as its alias with this behind it."""
    format: int = 0
    """0 until the index has been looked at."""
    dimensions: int = 0
    """Of the vectors in its graph, if it has one."""
    languages: tuple[str, ...] = ()
    """Those that a record has ever had, the commonest first."""
    magnitude: int = 0
    """How many binary digits the number of its documents had when they were last counted."""
    access_runs: tuple[int, ...] = ()
    """See `readers.most_runs`."""
    is_moving: bool = False
    moved_at: float = 0
    """Set until the index before it is deleted."""


class ClusterIndexes:
    """Each is named by its table's alias and a number, which rises with each move."""

    def __init__(self, connection: ClusterConnection, settings: EngineSettings) -> None:
        self._connection = connection
        self._settings = settings
        self.dimensions = 0
        """Those of the model, once it has answered, if the cluster can search by vectors."""

    @cached_property
    def has_knn(self) -> bool:
        path = "/_nodes/plugins?filter_path=nodes.*.name,nodes.*.plugins.name"
        nodes = (self._connection.unless((_FORBIDDEN,), "GET", path) or {}).get("nodes", {})
        plugins = [[it["name"] for it in node.get("plugins", ())] for node in nodes.values()]
        return bool(plugins) and all("opensearch-knn" in each for each in plugins)

    def is_outdated(self, state: IndexState) -> bool:
        lacks_graph = self.dimensions not in (0, state.dimensions)
        return state.format < layout.INDEX_FORMAT or lacks_graph or state.is_moving

    def make(self, name: str, definition: Json) -> None:
        try:
            self._connection.call("PUT", f"/{name}", definition)
        except RefusedError as refusal:
            if "already exists" not in refusal.message:
                raise

    def make_for(self, schema: TableSchema, name: str, alias: str) -> IndexState:
        dimensions = self.dimensions
        self.make(name, layout.index_definition(self._settings, alias, schema, dimensions))
        return IndexState(format=layout.INDEX_FORMAT, dimensions=dimensions)

    def map_fields(self, alias: str, schema: TableSchema) -> None:
        """Only those that it lacks, since an index of an earlier format has others differently."""
        _, mappings = self._mappings(alias)
        mapped, wanted = (
            mappings["properties"],
            layout.field_mappings(schema, _meta(mappings)["format"]),
        )
        if lacking := {name: it for name, it in wanted.items() if name not in mapped}:
            self._connection.call("PUT", f"/{alias}/_mapping", {"properties": lacking})

    def _mappings(self, alias: str) -> tuple[str, Json]:
        [(index, answer)] = self._connection.call("GET", f"/{alias}/_mapping").items()
        return index, answer["mappings"]

    def inspect(self, alias: str, state: IndexState) -> IndexState:
        """With what the index that is now behind the alias says of itself."""
        index, mappings = self._mappings(alias)
        return replace(state, number=int(index.rpartition("-")[2]), **_meta(mappings))

    def language_counts(self, alias: str) -> Mapping[str, int]:
        counted = {"languages": {"terms": {"field": "language", "size": _MOST_LANGUAGES}}}
        answer = self._connection.search(alias, {"size": 0, "aggs": counted})
        return {it["key"]: it["doc_count"] for it in answer["aggregations"]["languages"]["buckets"]}

    def drop(self, alias: str, *, below: int | None = None) -> None:
        """All of a table's, or those with a lower number."""
        for index in self._connection.call("GET", f"/{alias}-*/_alias"):
            number = index.removeprefix(f"{alias}-")
            if number.isdecimal() and (below is None or int(number) < below):
                self._connection.unless((NOT_FOUND,), "DELETE", f"/{index}")


def _meta(mappings: Json) -> Json:
    said: Json = mappings.get("_meta", {"format": 1, "dimensions": 0})
    return said
