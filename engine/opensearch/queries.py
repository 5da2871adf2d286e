"""Builds OpenSearch's compound queries."""

from collections.abc import Iterable, Sequence

from engine.model.values import digest
from engine.opensearch.connection import Json

MOST_CLAUSES = 1000
"""OpenSearch takes 1,024 in one query."""
LIVE = {"term": {"live": True}}
_MOST_VALUES = 65_536
"""OpenSearch's default for `index.max_terms_count`."""


def all_of(*queries: Json | None) -> Json:
    return {"bool": {"filter": [query for query in queries if query]}}


def any_of(queries: Iterable[Json]) -> Json:
    """Their scores add up."""
    given = list(queries)
    if len(given) > 1:
        return {"bool": {"should": given}}
    return given[0] if given else {"match_none": {}}


def best_of(queries: Iterable[Json], others: float = 0) -> Json:
    """The highest of their scores, and this share of the others."""
    given = list(queries)
    return {"dis_max": {"queries": given, "tie_breaker": others}} if given[1:] else any_of(given)


def none_of(*queries: Json) -> Json:
    return {"bool": {"must_not": list(queries)}}


def scoring(query: Json, score: float) -> Json:
    return {"constant_score": {"filter": query, "boost": score}}


def boosted(query: Json, factor: float) -> Json:
    return query if factor == 1 else {"bool": {"must": query, "boost": factor}}


def any_value(field: str, values: Sequence[object]) -> Json:
    starts = range(0, len(values), _MOST_VALUES)
    return any_of({"terms": {field: values[at : at + _MOST_VALUES]}} for at in starts)


def clause_count(query: object) -> int:
    """As Lucene counts against its limit: each leaf, and each term of a match."""
    if isinstance(query, list):
        return sum(map(clause_count, query))
    if not isinstance(query, dict):
        return 0
    [(kind, body)] = query.items()
    if kind in ("bool", "dis_max", "constant_score"):
        return clause_count(list(body.values()))
    if kind in ("match", "combined_fields"):
        [options] = body.values() if kind == "match" else [body]
        return len(options["query"].split())
    return 1


def with_ids(ids: Iterable[str]) -> Json:
    """Records' own ids."""
    return {"ids": {"values": list(map(digest, ids))}}
