"""What is counted over all matches: the total, facets, groups and each word's rarity."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from engine.opensearch import facets, layout
from engine.opensearch.connection import Json
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.queries import LIVE, all_of, any_of
from engine.opensearch.rounds import Round
from engine.search.matches import FacetCount, Group

_EXACT_TOTAL = 10_000
"""As in FirstPass.java."""
_MOST_GROUPS = 50_000
"""With the facets' values, it stays below OpenSearch's default for `search.max_buckets`."""
_COUNTING = {"size": 0, "track_total_hits": True}


class MatchCounts:
    """`more` are, by source, the ids of records that match by their meaning alone."""

    def __init__(self, first_pass: FirstPass) -> None:
        self._first_pass = first_pass
        self._plan = plan = first_pass.plan
        self._group = layout.names(plan.collapse.field).group if plan.collapse else None
        self._is_exact = bool(
            plan.exact_total or (plan.facets and not self._group) or not plan.count
        )
        self.more: Mapping[int, Sequence[str]] = {}
        self.total = 0
        self.facets: list[list[FacetCount]] = [[] for _ in plan.facets]

    @property
    def is_capped(self) -> bool:
        return not self._is_exact and self.total > _EXACT_TOTAL

    def request(self) -> Json:
        """The part of the main search that counts."""
        counted = facets.aggregations(self._plan.facets)
        if group := self._group:
            size = _MOST_GROUPS if self._plan.exact_total else _EXACT_TOTAL + 1
            counted["groups"] = {"terms": {"field": group, "size": size, "shard_size": size}}
            counted["alone"] = {"missing": {"field": group}}
            if self._plan.exact_total:
                counted["estimate"] = {
                    "cardinality": {"field": group, "precision_threshold": 40_000}
                }
        return {"track_total_hits": self._is_exact or _EXACT_TOTAL + 1, "aggs": counted}

    def read(self, answer: Json) -> None:
        facets.read_counts(self.facets, answer)
        self.total = answer["hits"]["total"]["value"]
        if self._group and (counted := answer.get("aggregations")):
            groups = len(counted["groups"]["buckets"])
            if groups == _MOST_GROUPS:
                groups = max(groups, counted["estimate"]["value"])
            self.total = groups + counted["alone"]["doc_count"]
            self.total = self.total if self._plan.exact_total else min(self.total, _EXACT_TOTAL + 1)

    def _matching(self, target: TableQuery) -> Json:
        return target.matching(self.more.get(target.number, ()))

    def ask_again(self, round: Round) -> None:
        """Once `more` is known."""
        index, query = self._first_pass.across(self._matching)
        round.add(index, {"query": query, "size": 0, **self.request()}, self.read)

    def ask_independent_facets(self, round: Round) -> None:
        """Each has matches of its own."""

        def wider(field: str, target: TableQuery) -> Json:
            test = target.source.filter and facets.without(target.source.filter, field)
            return target.matching(self.more.get(target.number, ()), test)

        for number, facet in enumerate(self._plan.facets):
            if facet.independent:
                index, query = self._first_pass.across(partial(wider, facet.column.field))
                body = {"query": query, "size": 0, "aggs": {str(number): facets.aggregation(facet)}}
                round.add(index, body, partial(facets.read_counts, self.facets))

    def ask_others(self, round: Round, groups: Sequence[Group]) -> None:
        """Tells each of these how many further matches it has."""
        if not self._group:
            return

        def read(answer: Json) -> None:
            buckets = answer["aggregations"]["groups"]["buckets"]
            sizes = {it["key"]: it["doc_count"] for it in buckets}
            for group in groups:
                group.others = sizes.get(group.key, 1) - 1

        keys = [it.key for it in groups]
        index, query = self._first_pass.across(self._matching)
        counted = {"groups": {"terms": {"field": self._group, "size": max(1, len(keys))}}}
        among = all_of(query, {"terms": {self._group: keys}})
        round.add(index, {"query": among, "size": 0, "aggs": counted}, read)


class Rarities:
    """Counts each word where OpenSearch's own idf will not do. The request cache keeps counts."""

    def __init__(self, first_pass: FirstPass) -> None:
        self._first_pass = first_pass
        self._typed = [t for t in first_pass.scored if first_pass.terms[t].is_typed]
        self._visible = 0
        self._documents: Counter[int] = Counter()

    def is_needed(self) -> bool:
        """An idf is one table's, counts hidden records, and is only had for a single term."""
        first_pass, typed = self._first_pass, self._typed
        [target, *others] = first_pass.targets
        if len(first_pass.plan.sources) > len(first_pass.targets):
            return True
        major = (target.matches(t).values() for t in typed if not first_pass.minor[t])
        lacks_idf = (not any(it.words for it in matches) for matches in major)
        return len(typed) > 1 and bool(others or _may_hide_any(target) or any(lacks_idf))

    def ask(self, round: Round) -> None:
        first_pass = self._first_pass

        def read(t: int | None, answer: Json) -> None:
            if t is None:
                self._visible = answer["hits"]["total"]["value"]
            else:
                self._documents[t] = answer["hits"]["total"]["value"]

        def holding(t: int | None, target: TableQuery) -> Json:
            if t is None:
                return all_of(LIVE, target.visible)
            typed = [target.holding_as_typed(t)] if first_pass.terms[t].is_minor else []
            return all_of(target.visible, any_of([target.holding(t), *typed]))

        for t in [None, *self._typed]:
            index, query = first_pass.across(partial(holding, t))
            round.add(index, {"query": query, **_COUNTING}, partial(read, t))

    def of(self, t: int) -> float:
        """0 if it was not counted."""
        if t not in self._documents:
            return 0
        documents = min(self._documents[t], self._visible)
        return math.log(1 + (self._visible - documents + 0.5) / (documents + 0.5))


def _may_hide_any(target: TableQuery) -> bool:
    """Most tables that could have readers have none."""
    guard, table = target.source.guard, target.table
    if guard and guard.test == "readers":
        return not table.entry.held.isdisjoint([table.schema.readers, guard.field])
    return guard is not None
