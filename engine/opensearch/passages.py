"""Has the built-in engine find the passages in a page of hits, since OpenSearch has only terms."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from engine.opensearch.neighbours import Neighbours
from engine.opensearch.views import TableView, search_loaded
from engine.search.matches import Match, TermUse
from engine.search.plan import Page, Plan, SourcePlan

_UNSEEN = 1e-3
"""The rarity of a word that no match holds, so that a passage is not the worse for lacking it."""


def locate(
    searched: Plan,
    uses: Sequence[TermUse],
    views: Mapping[int, TableView],
    versions: Mapping[int, list[int]],
    neighbours: Neighbours | None,
) -> list[Match]:
    """`views` and `versions` are by source."""
    sources = list(map(_shown_part, searched.sources))
    for n, shown in versions.items():
        loaded = {it: views[n].loaded[it][0] for it in shown if it in views[n].loaded}
        # A record may match only in a field that is not shown.
        sources[n].pins = [stored.id for stored in loaded.values()]
        if neighbours and searched.sources[n].hybrid:
            sources[n].hybrid = True
            sources[n].near_chunks = {it: neighbours.near_chunks(n, loaded[it]) for it in loaded}
    clauses = [
        replace(clause, rarity=use.rarity if use.holders else _UNSEEN)
        for clause, use in zip(searched.clauses, uses, strict=True)
    ]
    count, page = sum(map(len, versions.values())), searched.page
    plan = Plan.unranked(sources, clauses, count, searched.seconds)
    plan.wholes = searched.wholes
    plan.page = Page(0, count, {}, passages=page.passages, passage_length=page.passage_length)
    if any(it.hybrid for it in sources):  # a hit that the phrase names keeps its words' passage
        plan.meaning, plan.page.shares = searched.meaning, {"Exact": 1, "Section": 1}
    return search_loaded(plan, views, versions).matches


def _shown_part(source: SourcePlan) -> SourcePlan:
    shown = {source.title, source.body, *(source.marked or ())}
    return SourcePlan(
        [field for field in source.fields if field.name in shown or field.derived],
        title=source.title,
        body=source.body,
        headings=source.headings,
        marked=source.marked,
        table=source.table,
    )
