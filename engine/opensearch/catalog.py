"""The tables of every tenant, and what else the servers agree on, in an index of their own."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from conf.settings import Settings, SettingsError
from engine.model.schema import TableSchema
from engine.model.values import digest
from engine.opensearch import layout
from engine.opensearch.connection import CONFLICT, NOT_FOUND, ClusterConnection, Json, RetryBudget
from engine.opensearch.indexes import ClusterIndexes, IndexState
from engine.opensearch.queries import any_of
from engine.search.sources import unknown_table
from engine.storage.catalog import CatalogEntry

STORED_FORMAT = 2
"""The version of the catalog and of what a document keeps of its record."""
_MOST_TABLES = 10_000
"""As many as one search lists. OpenSearch's own limit on shards comes far sooner."""


@dataclass(frozen=True, slots=True)
class ClusterTable:
    """A table as it was when it was read."""

    entry: CatalogEntry
    schema: TableSchema
    state: IndexState
    index: str
    """An alias, since a write to a missing alias fails where one to an index would make it."""
    unchanged: str
    """The condition under which the entry may be replaced."""

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def backing_index(self) -> str:
        """The one behind the alias."""
        return f"{self.index}-{self.state.number}"

    @property
    def layout(self) -> int:
        """Rises with a declaration or a release that records must be indexed again for."""
        return self._layouts[-1]

    @property
    def _layouts(self) -> list[int]:
        return [self.entry.layout + 1 + (earlier << 32) for earlier in range(layout.FORMAT)]

    @property
    def as_declared(self) -> Json:
        """The records indexed for the present declaration. Filters read every format alike."""
        later = {"range": {"layout": {"gte": self.layout}}}
        return any_of([later, {"terms": {"layout": self._layouts}}])


@dataclass(frozen=True, slots=True)
class Listing:
    """A tenant's tables as they were last read, and a search that tells whether they still are."""

    tables: list[ClusterTable]
    index: str
    check: Json
    revision: tuple[int, int]

    def is_current(self, checked: Json) -> bool:
        """Each write takes a higher sequence number."""
        sums = checked["aggregations"]["revision"]
        return (sums["count"], sums["sum"]) == self.revision


@lru_cache(maxsize=1024)
def _decoded(stored: str) -> tuple[CatalogEntry, TableSchema]:
    entry = msgspec.json.decode(stored, type=CatalogEntry)
    return entry, TableSchema(entry.declaration)


def _unchanged(document: Json | None) -> str:
    if document is None:
        return "op_type=create"
    return f"if_seq_no={document['_seq_no']}&if_primary_term={document['_primary_term']}"


class ClusterCatalog:
    """The index that lists the tables and holds their rules and the leases."""

    def __init__(
        self, connection: ClusterConnection, indexes: ClusterIndexes, settings: Settings
    ) -> None:
        self._connection = connection
        self._indexes = indexes
        self._listings: dict[str, Listing] = {}
        self.index = f"{connection.prefix}-catalog"
        self._server = secrets.token_hex(8)
        keyword = {"type": "keyword"}
        mappings = {"dynamic": False, "properties": {"tenant": keyword, "rule_of": keyword}}
        sizing = layout.sizing(1, settings.engine.replicas)
        indexes.make(self.index, {"settings": sizing, "mappings": mappings})
        self.installation = self._settle_installation()
        """Sets this cluster's texts apart from any other's in the same bucket."""
        connection.call("PUT", f"/{self.index}/_mapping", mappings)  # an older one lacks `rule_of`

    def _settle_installation(self) -> str:
        ours = {"format": STORED_FORMAT, "terms": layout.FORMAT}
        while True:
            stored = self._get("installation")
            found: Json = stored["_source"] if stored else ours | {"id": secrets.token_hex(8)}
            if any(found[name] > version for name, version in ours.items()):
                raise SettingsError(
                    f"The indexes {self._connection.prefix}-* were written by a newer release, "
                    "and were left as they are. Upgrade Findwell."
                )
            is_current = stored and found == found | ours
            if is_current or self._put("installation", found | ours, _unchanged(stored)):
                return str(found["id"])

    def mark_served(self) -> None:
        self._put("served", {}, _unchanged(None))

    def was_served(self) -> bool:
        return bool(self._get("served"))

    def identity(self) -> str:
        """Unlike `installation`, it differs in a copy that was restored from a snapshot."""
        [index] = self._connection.call("GET", f"/{self.index}/_settings/index.uuid").values()
        return str(index["settings"]["index"]["uuid"])

    def find(self, tenant: str, name: str) -> ClusterTable | None:
        stored = self._get(digest(f"{tenant}/{name}"))
        return self._table(stored) if stored else None

    def table(self, tenant: str, name: str) -> ClusterTable:
        if table := self.find(tenant, name):
            return table
        raise unknown_table(name, [table.name for table in self.tables(tenant)])

    def tables(self, tenant: str | None = None) -> list[ClusterTable]:
        """Those of one tenant or of all, by name."""
        query = {"exists": {"field": "tenant"}} if tenant is None else {"term": {"tenant": tenant}}
        body = {"query": query, "size": _MOST_TABLES, "seq_no_primary_term": True}
        hits = self._connection.search(self.index, body)["hits"]["hits"]
        tables = sorted(map(self._table, hits), key=lambda table: table.name)
        if tenant is not None:
            check = {
                "query": query,
                "size": 0,
                "aggs": {"revision": {"stats": {"field": "_seq_no"}}},
            }
            revision = len(hits), sum(hit["_seq_no"] for hit in hits)
            self._listings[tenant] = Listing(tables, self.index, check, revision)
        return tables

    def listing(self, tenant: str, *, anew: bool = False) -> Listing:
        """Unless it is read `anew`, another server may have changed the tables since."""
        while anew or not (known := self._listings.get(tenant)):
            self.tables(tenant)
            anew = False
        return known

    def count(self, retries: RetryBudget | None = None) -> int:
        body = {"query": {"exists": {"field": "tenant"}}}
        return int(self._connection.call("POST", f"/{self.index}/_count", body, retries)["count"])

    def _table(self, document: Json) -> ClusterTable:
        stored = document["_source"]
        entry, schema = _decoded(stored["entry"])
        state = msgspec.convert(stored.get("state", {}), IndexState)
        return ClusterTable(entry, schema, state, self._alias(entry), _unchanged(document))

    def _alias(self, entry: CatalogEntry) -> str:
        return f"{self._connection.prefix}-{entry.key}"

    def save(self, entry: CatalogEntry, former: ClusterTable | None) -> ClusterTable | None:
        """None if another server has changed the table since `former` was read, or made it."""
        alias, schema = self._alias(entry), TableSchema(entry.declaration)
        if former is None:
            if self.count() >= _MOST_TABLES:
                raise SettingsError(f"On OpenSearch there can be {_MOST_TABLES:,} tables.")
            state = self._indexes.make_for(schema, f"{alias}-1", alias)
        else:
            state = former.state
            if layout.field_mappings(schema) != layout.field_mappings(former.schema):
                self._indexes.map_fields(alias, schema)
        if saved := self._save(entry, state, former):
            return saved
        # A request that was sent twice meets its own first attempt.
        winner = self.find(entry.tenant, entry.name)
        if former is None and not (winner and winner.entry.key == entry.key):
            self._indexes.drop(alias)
        return winner if winner and winner.entry == entry else None

    def _save(
        self, entry: CatalogEntry, state: IndexState, former: ClusterTable | None
    ) -> ClusterTable | None:
        encoded = msgspec.json.encode(entry).decode()
        document = {"tenant": entry.tenant, "entry": encoded, "state": msgspec.to_builtins(state)}
        id = digest(f"{entry.tenant}/{entry.name}")
        written = self._put(id, document, former.unchanged if former else _unchanged(None))
        self._listings.pop(entry.tenant, None)
        return self._table(written | {"_source": document}) if written else None

    def reloaded(self, table: ClusterTable) -> ClusterTable:
        found = self.find(table.entry.tenant, table.name)
        if not found or found.index != table.index:
            raise unknown_table(table.name, [])
        return found

    def change_state(
        self, table: ClusterTable, to: Callable[[IndexState], IndexState]
    ) -> ClusterTable:
        for _ in (retries := self._connection.retry_budget()):
            if (state := to(table.state)) == table.state:
                return table
            if saved := self._save(table.entry, state, table):
                return saved
            table = self.reloaded(table)
        raise retries.run_out()

    def count_languages(self, table: ClusterTable, documents: int) -> ClusterTable:
        """None is left out, since a record in it may be on its way."""
        counts = self._indexes.language_counts(table.index)

        def ordered(state: IndexState) -> IndexState:
            known = dict.fromkeys([*state.languages, *counts])
            languages = tuple(sorted(known, key=lambda it: -counts.get(it, 0)))
            return replace(state, languages=languages, magnitude=documents.bit_length())

        return self.change_state(table, ordered)

    def adopt(self, table: ClusterTable) -> ClusterTable:
        """Lets an index that an earlier release made be searched and written until it is moved."""
        self._indexes.map_fields(table.index, table.schema)
        self._connection.call("POST", f"/{table.index}/_refresh")
        table = self.count_languages(
            table, self._connection.call("GET", f"/{table.index}/_count")["count"]
        )
        return self.change_state(table, lambda state: self._indexes.inspect(table.index, state))

    def change(
        self, tenant: str, name: str, to: Callable[[CatalogEntry | None], CatalogEntry]
    ) -> ClusterTable:
        for _ in (retries := self._connection.retry_budget()):
            former = self.find(tenant, name)
            if table := self.save(to(former.entry if former else None), former):
                return table
        raise retries.run_out()

    def renew(self, table: ClusterTable) -> ClusterTable:
        """Makes every record of it outdated."""

        def renewed(entry: CatalogEntry | None) -> CatalogEntry:
            if entry is None:
                raise unknown_table(table.name, [])
            return replace(entry, layout=entry.layout + 1)

        return self.change(table.entry.tenant, table.name, renewed)

    def drop(self, table: ClusterTable) -> None:
        """The index goes first, so that a drop which is cut short leaves no records unlisted."""
        self._indexes.drop(table.index)
        id = digest(f"{table.entry.tenant}/{table.name}")
        while (found := self.find(table.entry.tenant, table.name)) and found.index == table.index:
            path = f"/{self.index}/_doc/{id}?refresh=true&{found.unchanged}"
            self._connection.unless((CONFLICT, NOT_FOUND), "DELETE", path)
        self._listings.pop(table.entry.tenant, None)

    def take_lease(self, work: str, seconds: float, *, renew: bool = True) -> bool:
        """Whether this server is to do some work, which no other then starts for so long."""
        stored, now = self._get(f"turn-{work}"), time.time()
        if stored and (left := stored["_source"]["until"] - now) > 0:
            if not renew or stored["_source"]["server"] != self._server:
                return False
            if left > seconds / 2:
                return True
        lease = {"server": self._server, "until": now + seconds}
        return bool(self._put(f"turn-{work}", lease, _unchanged(stored)))

    def release_lease(self, work: str) -> None:
        stored = self._get(f"turn-{work}")
        if stored and stored["_source"]["server"] == self._server:
            self._put(f"turn-{work}", stored["_source"] | {"until": 0}, _unchanged(stored))

    def store(self, id: str, document: Json | None) -> None:
        """Whatever was there before. None deletes it."""
        path = f"/{self.index}/_doc/{id}?refresh=true"
        self._connection.unless((NOT_FOUND,), "PUT" if document else "DELETE", path, document)

    def stored(self, id: str) -> Json | None:
        document = self._get(id)
        return document["_source"] if document else None

    def _get(self, id: str) -> Json | None:
        [document] = self._connection.call("POST", f"/{self.index}/_mget", {"ids": [id]})["docs"]
        return document if document["found"] else None

    def _put(self, id: str, document: Json, condition: str) -> Json | None:
        path = f"/{self.index}/_doc/{id}?refresh=true&{condition}"
        return self._connection.unless((CONFLICT,), "PUT", path, document)
