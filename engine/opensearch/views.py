"""The few records of a table that one search has loaded, and searching among them."""

from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from conf.pages import HEADINGS
from engine.lucene import jvm
from engine.model import changes
from engine.model.codec import encode_head
from engine.model.fields import field_values, root_of
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.documents import StoredRecord
from engine.search.matches import TopMatches, decode_matches
from engine.search.plan import Plan, SourcePlan
from engine.search.rule_set import RuleSet
from engine.search.sources import RemoteTable
from engine.storage.database import Batch, MemoryReader
from engine.storage.records import Versions
from findwell import Record


class TableView(RemoteTable):
    """A table as one search sees it. Its `records` hold those that were loaded."""

    def __init__(self, table: ClusterTable, rules: RuleSet) -> None:
        self.table = table
        self.rules = rules
        self.name = table.name
        self.schema = table.schema
        self.languages = table.state.languages
        self.loaded: dict[int, tuple[StoredRecord, Record]] = {}
        """By version."""
        self._heads: Batch = {}
        self.records = Versions(MemoryReader(self._heads), b"")

    def add(self, version: int, stored: StoredRecord, record: Record) -> None:
        self.loaded[version] = stored, record
        self._heads[self.records.head_key(version)] = encode_head(
            stored.id, stored.stamp, {}, record
        )

    def add_id(self, version: int, id: str) -> None:
        """For a record that is only named."""
        self._heads.setdefault(self.records.head_key(version), encode_head(id, 0, {}, {}))

    def shaped(self, version: int, source: SourcePlan) -> changes.Change:
        """For an index of the fields that the source searches."""
        stored, record = self.loaded[version]
        names = {field.name for field in source.fields} | {self.schema.declaration.language_field}
        if stored.outline or not source.headings:
            names.discard(HEADINGS if self.schema.divided else None)
        roots = {root_of(name) for name in names if name}
        part = {key: value for key, value in record.items() if root_of(key) in roots}
        values = [it for it in field_values(part, self.schema.columns) if it.field in names]
        change = changes.replacement(stored.id, version, values, self.schema)
        if stored.outline and source.headings:
            change.outline = msgspec.Raw(stored.outline)
        change.origin = None
        return change


class _Loaded(msgspec.Struct):
    """What Searcher.java's `searchRecords` takes."""

    plan: Plan
    records: list[list[changes.Change]]


def search_loaded(
    plan: Plan, views: Mapping[int, TableView], versions: Mapping[int, Iterable[int]]
) -> TopMatches:
    """Runs the built-in engine on these records. Both mappings are by source."""
    numbers = sorted(versions)
    records = [
        [views[n].shaped(it, plan.sources[n]) for it in versions[n] if it in views[n].loaded]
        for n in numbers
    ]
    own = replace(plan, sources=[plan.sources[n] for n in numbers])
    found = decode_matches(jvm.search_records(_Loaded(own, records)))
    for match in found.matches:
        match.source = numbers[match.source]
    for suggestion in found.suggestions + found.rewrites:
        if suggestion.place:
            suggestion.place.source = numbers[suggestion.place.source]
    return found
