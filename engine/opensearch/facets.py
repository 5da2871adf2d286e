"""A plan's facets as aggregations, and their buckets as counts."""

from collections.abc import Sequence
from itertools import pairwise

from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.search.matches import FacetCount
from engine.search.plan import DocValuesField, FacetPlan, Filter

_FACET_VALUES = 300


def doc_values(column: DocValuesField) -> str:
    its = layout.names(column.field)
    return its.numbers if column.numeric else its.labels


def aggregations(facets: Sequence[FacetPlan]) -> Json:
    """Of the facets that count the search's own matches, by their numbers."""
    return {str(n): aggregation(it) for n, it in enumerate(facets) if not it.independent}


def read_counts(counts: list[list[FacetCount]], answer: Json) -> None:
    for name, counted in answer.get("aggregations", {}).items():
        if name.isdecimal():
            counts[int(name)] = list(map(_count, counted["buckets"]))


def without(test: Filter, entry: str) -> Filter:
    """The filter as an independent facet of this field sees it."""
    if test.entry == entry:
        return Filter("all", parts=[])
    if test.test != "all":
        return test
    return Filter("all", parts=[without(part, entry) for part in test.parts or ()])


def aggregation(facet: FacetPlan) -> Json:
    field = doc_values(facet.column)
    if facet.bounds is None:
        return {"terms": {"field": field, "size": _FACET_VALUES}}
    ranges = [
        {"key": str(place), "from": low, "to": high}
        for place, (low, high) in enumerate(pairwise([None, *facet.bounds, None]))
    ]
    return {"range": {"field": field, "ranges": ranges}}


def _count(bucket: Json) -> FacetCount:
    key = bucket["key"]
    if "from" in bucket or "to" in bucket:
        key = int(key)
    return FacetCount(key.partition("\0")[2] if isinstance(key, str) else key, bucket["doc_count"])
