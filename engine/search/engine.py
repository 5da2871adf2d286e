"""The part of an engine that is the same wherever its indexes lie."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TypeVar

from conf.settings import Settings
from engine.model.engine import CompletedPhrases, Engine, Linker, SavedText, SearchScope
from engine.model.rules import checked_rule
from engine.model.schema import TableSchema
from engine.search.executor import SearchExecutor
from engine.search.filters import FilterReader
from engine.search.guards import hide_readers
from engine.search.retriever import Retriever
from engine.search.sources import Searchable, unknown_table
from findwell import Rule, SearchRequest, SearchResponse

Answer = TypeVar("Answer")
Run = Callable[[Mapping[str, Searchable], Retriever], Answer]


class SearchEngine(Engine):
    """Runs searches over the tables and the retriever that a subclass gives."""

    def __init__(self, settings: Settings, link: Linker) -> None:
        self._settings = settings
        self._executor = SearchExecutor(settings, link)

    def search(self, request: SearchRequest, scope: SearchScope) -> SearchResponse:
        return self._run(
            scope, lambda tables, by: self._executor.search(request, tables, scope, by)
        )

    def suggest(self, request: SearchRequest, scope: SearchScope) -> CompletedPhrases:
        return self._run(
            scope, lambda tables, by: self._executor.suggest(request, tables, scope, by)
        )

    def shares(self) -> dict[str, float]:
        return self._executor.rankers.shares(None)

    def ranker_names(self) -> list[str]:
        return self._executor.rankers.available()

    def set_shares(self, shares: dict[str, float] | None) -> None:
        self._executor.rankers.set_default(shares)

    def schema(self, scope: SearchScope, name: str) -> TableSchema | None:
        table = self._visible(scope).get(name)
        return table.schema if table else None

    def saved_text(self, scope: SearchScope, name: str, id: str) -> SavedText | None:
        if not (schema := self.schema(scope, name)):
            return None
        if saved := self._saved_text(scope, name, id):
            hide_readers(saved.record, scope, schema)
        return saved

    def rules(self, tenant: str, name: str) -> Mapping[str, Rule]:
        return self._searchable(tenant, name).rules.by_id

    def save_rule(self, tenant: str, name: str, id: str, rule: Rule) -> Rule:
        schema, rule = self._searchable(tenant, name).schema, checked_rule(id, rule)
        if rule.filter:
            FilterReader(schema, [schema]).read(rule.filter)
        self._change_rule(tenant, name, id, rule)
        return rule

    def delete_rule(self, tenant: str, name: str, id: str) -> None:
        self._change_rule(tenant, name, id, None)

    def _searchable(self, tenant: str, name: str) -> Searchable:
        tables = self._visible(SearchScope(tenant))
        if name not in tables:
            raise unknown_table(name, list(tables))
        return tables[name]

    @abstractmethod
    def _change_rule(self, tenant: str, name: str, id: str, rule: Rule | None) -> None:
        """None deletes it."""

    @abstractmethod
    def _saved_text(self, scope: SearchScope, name: str, id: str) -> SavedText | None:
        """With the record's readers."""

    @abstractmethod
    def _visible(self, scope: SearchScope) -> Mapping[str, Searchable]: ...

    @abstractmethod
    def _run(self, scope: SearchScope, run: Run[Answer]) -> Answer:
        """Gives `run` the visible tables and a retriever. It may be called again."""
