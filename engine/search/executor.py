"""Runs a search, or a request for completions, from start to end."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from conf.settings import Settings
from engine.model.engine import CompletedPhrases, Linker, SearchScope
from engine.search import compounds, facets, suggestions
from engine.search.explanation import explain
from engine.search.filters import all_of
from engine.search.groups import describe_groups
from engine.search.guards import hide_readers
from engine.search.hits import build_hits
from engine.search.html_fields import with_html_as_text
from engine.search.matches import Match, Suggestion
from engine.search.meaning import add_meaning, without_known_words
from engine.search.plan import NARROW_PAST, WINDOW, Filter, Page, Spelling
from engine.search.planner import Planner, have_rules
from engine.search.rankers import SEMANTIC, Rankers
from engine.search.retriever import Retriever
from engine.search.sources import Searchable, SearchedTable
from engine.search.steering import MOST_PINS, Steering, hides_for, hiding, rules_for
from engine.search.suggestions import Rewrite
from findwell import Candidate, SearchRequest, SearchResponse

# NumPy would be a fifth of a server's start, so these two are imported where they are needed.
if TYPE_CHECKING:
    from engine.search.mixer import Mixer
    from engine.vectors.embedder import Embedder

_LATE = "The search reached its time limit, so hits may be missing. Ask for less."
_LATE_COMPLETIONS = "The search reached its time limit, so words may be missing. Type more."


class SearchExecutor:
    """Has a request planned and its matches found, and ranks and shows them."""

    def __init__(self, settings: Settings, link: Linker) -> None:
        self.embedder: Embedder | None = None
        if settings.semantic.enabled:
            from engine.vectors import embedder

            self.embedder = embedder.Embedder(settings)
        self.rankers = Rankers(settings)
        self._built_in = frozenset(self.rankers.built_in)
        self._link = link
        self._planner = Planner(settings, self.rankers)

    def search(
        self,
        request: SearchRequest,
        tables: Mapping[str, Searchable],
        scope: SearchScope,
        retriever: Retriever,
    ) -> SearchResponse:
        started = time.perf_counter()
        sources = self._planner.sources(request, tables, scope)
        has_sections = any(source.headings for source in sources)
        shares = self.rankers.shares(request.ranking, has_sections=has_sections)
        response = self._search(request, shares, sources, scope, retriever)
        # Under Typos it replaces a word that has hits, so those prove nothing about it.
        if response.did_you_mean and (request.typos or not response.total):
            meant = replace(request, phrase=response.did_you_mean)
            if not self._has_hit(meant, sources, scope, retriever):
                response.did_you_mean = None
        response.took_ms = round((time.perf_counter() - started) * 1000, 3)
        return response

    def _has_hit(
        self,
        request: SearchRequest,
        sources: list[SearchedTable],
        scope: SearchScope,
        retriever: Retriever,
    ) -> bool:
        counting = replace(request, limit=0, offset=0, facets=[], typos=False, prefix=False)
        return self._search(counting, {"Frequency": 1}, sources, scope, retriever).total > 0

    def _is_meant(
        self,
        steering: Steering | None,
        sources: list[SearchedTable],
        scope: SearchScope,
        retriever: Retriever,
    ) -> bool:
        """A phrase with a pin of its own is meant as it is, for those who may see the record."""
        pins = steering.own_pins() if steering else []
        if not (any(pins) and scope.is_guarded):
            return any(pins)
        listing = SearchRequest(phrase="", limit=0)
        page = self._planner.page(listing, {"Frequency": 1}, mixes_here=False)
        plan = self._planner.plan(
            listing, self._planner.parse(listing, sources), sources, scope, page
        )
        for planned, ids in zip(plan.sources, pins, strict=True):
            planned.filter = Filter("ids", values=ids[:MOST_PINS])
        return retriever.find(plan, sources).total > 0

    def _search(
        self,
        request: SearchRequest,
        shares: dict[str, float],
        sources: list[SearchedTable],
        scope: SearchScope,
        retriever: Retriever,
        rewrite: Rewrite | None = None,
    ) -> SearchResponse:
        """If the index suggests that another phrase was meant, it starts again with that."""
        phrase = self._planner.parse(request, sources)
        if rewrite:
            rewrite.widen(phrase, is_sorted=bool(request.sort))
        if compounds.may_be_in(sources):
            phrase.clauses = compounds.with_compounds(phrase.clauses)
        if not phrase.clauses and request.ranking is None:
            shares = {"Frequency": 1}  # a listing, which stays in the order of writing
        mixes_here = not shares.keys() <= self._built_in and request.offset < WINDOW
        page = self._planner.page(request, shares, mixes_here=mixes_here)
        plan = self._planner.plan(request, phrase, sources, scope, page)
        steering = Steering(phrase, sources) if have_rules(sources) else None
        if steering:
            steering.add_to(plan)
        if not rewrite:
            plan.spelling = suggestions.spelling_plan(request, phrase)
        notice = phrase.notice
        if phrase.only_excludes():
            notice = "The phrase only excludes words. Add a word to search for."
            plan.sources, sources = [], []
        if self.embedder and SEMANTIC in shares and (request.hybrid or request.offset < WINDOW):
            away = add_meaning(plan, phrase, sources, self.embedder, hybrid=request.hybrid)
            notice = notice or away
        found = retriever.find(plan, sources)
        is_meant = partial(self._is_meant, steering, sources, scope, retriever)
        by_meaning = retriever.finds_by_meaning
        if found.rewrites and is_meant():
            plan.spelling = None
            found = retriever.find(plan, sources)
        if found.rewrites:
            return self._search_again(
                request, found.rewrites, shares, sources, scope, retriever, by_meaning=by_meaning
            )
        if steering:
            steering.note(found.steered)
        if mixes_here:
            from engine.search.mixer import Mixer

            mixer = Mixer(found.matches, shares, list(page.shares))
            self._mix(mixer, shares, request, sources)
            end = request.offset + request.limit
            matches, scorings = mixer.page(
                request.offset, end, found.groups, steering, is_sorted=bool(request.sort)
            )
        else:
            # Past the window, the rankers that run here give nothing. They come last in `shares`.
            matches, nothing = found.matches, [0.0] * (len(shares) - len(page.shares))
            scorings = [dict(zip(shares, it.values + nothing, strict=True)) for it in matches]
        retriever.locate(matches)
        sources = list(map(with_html_as_text, sources))
        hits = build_hits(matches, scorings, sources, request, self._link)
        for hit, match in zip(hits, matches, strict=True) if request.select else ():
            hide_readers(hit.record if hit else None, scope, sources[match.source].schema)
        if found.groups:
            describe_groups(hits, matches, found, sources)
        for hit, match in zip(hits, matches, strict=True) if request.explain else ():
            if hit:
                hit.explain = explain(match, hit.scoring, shares, plan)
        if steering:
            steering.account(matches, hits, request.offset)
        return SearchResponse(
            total=found.total,
            narrow=found.total > NARROW_PAST,
            notice=_LATE if found.timed_out else notice or retriever.notice,
            did_you_mean=Rewrite(phrase.text, found.suggestions, sources).corrected()
            if found.suggestions and not is_meant()
            else None,
            facets=facets.facet_values(request.facets, found.facets, sources),
            hits=[hit for hit in hits if hit],
            took_ms=0,
        )

    def _search_again(
        self,
        request: SearchRequest,
        rewrites: list[Suggestion],
        shares: dict[str, float],
        sources: list[SearchedTable],
        scope: SearchScope,
        retriever: Retriever,
        *,
        by_meaning: bool,
    ) -> SearchResponse:
        """For the phrase that was meant. A real word that finds nothing is corrected after all."""

        def search(rewrite: Rewrite) -> SearchResponse:
            meant = replace(request, phrase=rewrite.text)
            response = self._search(meant, shares, sources, scope, retriever, rewrite)
            if response.total:
                response.corrected, response.did_you_mean = rewrite.corrected(), rewrite.likelier()
            return response

        whole = Rewrite(request.phrase, rewrites, sources)
        if self.embedder and by_meaning:
            fewer = without_known_words(rewrites, request.phrase, self.embedder)
            kept = search(Rewrite(request.phrase, fewer, sources)) if fewer != rewrites else None
            if kept and kept.total:
                kept.did_you_mean = whole.corrected()
                return kept
        return search(whole)

    def suggest(
        self,
        request: SearchRequest,
        tables: Mapping[str, Searchable],
        scope: SearchScope,
        retriever: Retriever,
    ) -> CompletedPhrases:
        """The phrase with its last word completed, in ways that find something."""
        sources = self._planner.sources(request, tables, scope)
        if not request.limit or not suggestions.ends_in_word(request.phrase):
            return CompletedPhrases([])
        whole = SearchRequest(phrase=request.phrase, filter=request.filter, match="all", limit=0)
        phrase = self._planner.parse(whole, sources)
        plan = self._planner.plan(whole, phrase, sources, scope, Page(0, 0, {}))
        plan.spelling = Spelling(phrase.text, phrase.starts, completions=request.limit)
        for planned, source in zip(plan.sources, sources, strict=True):
            planned.filter = all_of([planned.filter, hiding(rules_for(None, source))])
        found = retriever.find(plan, sources)
        phrases = suggestions.completed(phrase.text, found.suggestions, sources)
        if any(source.table.rules.hides_by_phrase for source in sources):
            completed = (replace(whole, phrase=text) for text in phrases)
            phrases = [
                it.phrase
                for it in completed
                if not hides_for(self._planner.parse(it, sources), sources)
                or self._has_hit(it, sources, scope, retriever)
            ]
        return CompletedPhrases(phrases, _LATE_COMPLETIONS if found.timed_out else None)

    def _mix(
        self,
        mixer: "Mixer",
        shares: Mapping[str, float],
        request: SearchRequest,
        sources: Sequence[SearchedTable],
    ) -> None:
        def candidate(match: Match, signals: dict[str, float]) -> Candidate:
            table, version = sources[match.source].table, match.version
            [head] = table.records.heads([version])
            record = table.records.whole(version, head) if head else {}
            id = head.id if head else ""
            return Candidate(table=table.name, id=id, record=record, signals=signals)

        plugins = {name: it for name, it in self.rankers.plugins.items() if name in shares}
        mixer.add_plugins(plugins, request, candidate)
