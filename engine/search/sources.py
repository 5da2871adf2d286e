"""Resolves a request's `Sources` into the tables and fields to search and to show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from conf.pages import HEADINGS
from conf.validation import advice, shown
from engine.lucene import jvm
from engine.model.schema import TableSchema, unknown_field
from engine.search.filters import indexed_column
from engine.search.plan import SearchedField
from engine.search.rule_set import RuleSet
from engine.storage.records import Versions
from findwell import Field, FindwellError, Source, SourceField

SECTION_NAMES = SearchedField(HEADINGS, "Standard", 2, derived=True)


class Searchable(Protocol):
    """A table, or the records that a script has yielded."""

    @property
    def name(self) -> str: ...
    @property
    def schema(self) -> TableSchema: ...
    @property
    def records(self) -> Versions: ...
    @property
    def rules(self) -> RuleSet: ...
    def snapshot(self) -> jvm.Snapshot | None:
        """None if its index is not in this process."""


class RemoteTable:
    """A table whose index is not in this process."""

    languages: Sequence[str]

    def snapshot(self) -> None:
        return None


@dataclass(slots=True)
class SearchedTable:
    """A table of one search, with the fields to search and to show."""

    table: Searchable
    snapshot: jvm.Snapshot | None
    schema: TableSchema
    fields: list[SearchedField]
    title: str | None
    body: str | None
    title_sids: set[str] | None = None
    body_sids: set[str] | None = None
    """Values that are not searched are not shown either."""

    @property
    def languages(self) -> Sequence[str]:
        """Those of its records, commonest first."""
        if isinstance(self.table, RemoteTable):
            return self.table.languages
        return self.snapshot.languages if self.snapshot else ()

    @property
    def headings(self) -> str | None:
        """Set if the body that is shown has sections."""
        is_divided = self.schema.divided and self.body == self.schema.divided
        return HEADINGS if is_divided and self.body_sids is None else None

    def sids_of(self, name: str | None) -> set[str] | None:
        limits = [field.sids for field in self.fields if field.name == name]
        if not limits or None in limits:
            return None
        return {sid for sids in limits for sid in sids or ()}


def unknown_table(name: str, known: Sequence[str], path: str | None = None) -> FindwellError:
    message = f"There is no table {shown(name)}. {advice(name, known)}"
    return FindwellError("unknown_table", message, path, 404)


def resolve(
    sources: Sequence[Source] | None,
    tables: Mapping[str, Searchable],
    run_script: Callable[[str, str], Searchable],
) -> list[SearchedTable]:
    """Sources that name one table are joined, so that a record is one hit."""
    searched: dict[int, SearchedTable] = {}
    for number, source in enumerate([Source()] if sources is None else sources):
        path = f"Sources[{number}]"
        chosen = _tables(source, tables, run_script, path)
        for key, name in (("Title", source.title), ("Body", source.body)):
            if name is not None and chosen and all(name not in t.schema.columns for t in chosen):
                raise unknown_field(name, chosen[0].schema.columns, f"{path}.{key}")
        for table in chosen:
            found = _searched(table, source, path)
            first = searched.setdefault(id(table), found)
            if first is not found:
                added = [field for field in found.fields if field not in first.fields]
                first.fields = first.fields + added
    for each in searched.values() if any(it.fields for it in sources or ()) else ():
        each.title_sids, each.body_sids = each.sids_of(each.title), each.sids_of(each.body)
    return list(searched.values())


def _tables(
    source: Source,
    tables: Mapping[str, Searchable],
    run_script: Callable[[str, str], Searchable],
    path: str,
) -> list[Searchable]:
    if source.type == "script":
        script = run_script(source.name or "", f"{path}.Name")
        return [script] if script.schema.columns else []
    if source.name is not None:
        if source.name not in tables:
            raise unknown_table(source.name, list(tables), f"{path}.Name")
        return [tables[source.name]]
    chosen = list(tables.values())
    for number, field in enumerate(source.fields or ()):
        indexed_column(field.name, [it.schema for it in chosen], f"{path}.Fields[{number}].Name")
        chosen = [table for table in chosen if field.name in table.schema.columns]
    return chosen


def _searched(table: Searchable, source: Source, path: str) -> SearchedTable:
    snapshot = table.snapshot()  # first, so that the schema has every field that it holds
    schema = table.schema
    if source.fields is None:
        fields = _declared_fields(schema)
    else:
        fields = [
            _named_field(given, schema, f"{path}.Fields[{number}].Name")
            for number, given in enumerate(source.fields)
        ]
    title = source.title if _can_be_shown(source.title, schema) else schema.title
    body = source.body if _can_be_shown(source.body, schema) else schema.body
    return SearchedTable(table, snapshot, schema, fields, title, body)


def _can_be_shown(name: str | None, schema: TableSchema) -> bool:
    return name in schema.columns and name != schema.readers


@lru_cache(maxsize=256)
def _declared_fields(schema: TableSchema) -> list[SearchedField]:
    fields = [_field(it, by_name_only=not it.search) for it in schema.searchable.values()]
    is_searched = schema.divided and schema.searchable[schema.divided].search
    return [*fields, SECTION_NAMES] if is_searched else fields


def _field(declared: Field, *, by_name_only: bool = False) -> SearchedField:
    form = declared.text_filter or "Standard"
    return SearchedField(declared.name, form, 1 + declared.importance, declared.top, by_name_only)


def _named_field(given: SourceField, schema: TableSchema, path: str) -> SearchedField:
    [column] = indexed_column(given.name, [schema], path)
    if given.name not in schema.searchable:
        message = f"{given.name} is a {column.field.type}, and only text is searched."
        raise FindwellError("not_text", f"{message} Use it in Filter.", path)
    field = _field(column.field)
    if given.importance is not None:
        field.weight = 1 + given.importance
    if given.sids is not None:
        field.sids = list(dict.fromkeys(map(str, given.sids)))
    return field
