"""A filter as a query."""

import re

from engine.opensearch import layout, readers
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import Json
from engine.opensearch.queries import all_of, any_of, any_value, none_of, with_ids
from engine.search.plan import Filter


def permitted(table: ClusterTable, guard: Filter | None) -> Json | None:
    """A record indexed for an earlier declaration may lack the terms that would hide it."""
    if not guard:
        return None
    may_lack_terms = guard.negates or guard.tests_groups or table.entry.readers_layout
    return all_of(filter_query(guard, table), table.as_declared if may_lack_terms else None)


def filter_query(test: Filter, table: ClusterTable) -> Json:
    parts = [filter_query(part, table) for part in test.parts or ()]
    its, values = layout.names(test.field or ""), test.values or []
    match test.test:
        case "all":
            return all_of(*parts)
        case "any":
            return any_of(parts)
        case "none":
            return none_of(*parts)
        case "keyword":
            return any_value(its.keyword, list(map(layout.exact_term, values)))
        case "text":
            return any_value(its.none, list(map(layout.whole_value, values)))
        case "domain":
            ending = re.sub(r"[*?\\]", r"\\\g<0>", layout.none_term(f".{values[0]}"))
            host = {"term": {its.none: layout.whole_value(values[0])}}
            return any_of([host, {"wildcard": {its.none: f"=*{ending}"}}])
        case "pattern":
            return {"regexp": {its.none: f"=({values[0]})"}}
        case "has_text":
            return {"exists": {"field": its.labels}}
        case "range":
            return _in_ranges(its.numbers, [bound + 0.0 for bound in test.ranges or ()])
        case "ids":
            return with_ids(values)
        case "unindexed":
            return {"term": {"unindexed": True}}
        case "readers":
            return _readable(values[1].split("\t"), test.field, table)
        case _:
            raise AssertionError(f"{test.test} is for the built-in engine's own work")


def _readable(principals: list[str], groups_field: str | None, table: ClusterTable) -> Json:
    """As ReadersQuery.java has it."""
    readable = readers.readable(principals, table.state.access_runs)
    if not groups_field:
        return readable
    groups = [it.removeprefix("group:") for it in principals if it.startswith("group:")]
    may_have_groups = [Filter("has_text", groups_field), Filter("unindexed")]
    is_open = Filter("none", parts=may_have_groups)
    is_member = Filter("keyword", groups_field, groups)
    return all_of(readable, filter_query(Filter("any", parts=[is_open, is_member]), table))


def _in_ranges(field: str, bounds: list[float]) -> Json:
    pairs = list(zip(bounds[::2], bounds[1::2], strict=True))
    spans = [{"range": {field: {"gte": low, "lte": high}}} for low, high in pairs if low != high]
    return any_of([any_value(field, [low for low, high in pairs if low == high]), *spans])
