"""One search on OpenSearch, in two round trips: one finds the matches, and one loads the page's."""

import itertools
import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from engine.model.values import digest
from engine.opensearch.catalog import Listing
from engine.opensearch.connection import ClusterConnection, Json
from engine.opensearch.documents import DocumentStore, as_documents
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.hits import Candidate, Hit
from engine.opensearch.passages import locate
from engine.opensearch.queries import LIVE, all_of, with_ids
from engine.opensearch.rounds import Round
from engine.opensearch.spelling import SpellingSample
from engine.opensearch.views import TableView, search_loaded
from engine.opensearch.window import Window
from engine.search.matches import Match, TermUse, TopMatches
from engine.search.plan import Plan
from engine.search.retriever import Retriever
from engine.search.sources import SearchedTable
from findwell import FindwellError

_NOT_COLLAPSED = "On OpenSearch, Collapse passes over a script's records, so each is a hit."
_LACKS_TEXT = "The store that holds large texts cannot be reached, so some hits lack their text."


class ListingChangedError(Exception):
    """The search was planned for tables that have since changed."""


class OpenSearchRetriever(Retriever):
    """Serves one search from the cluster."""

    def __init__(
        self, connection: ClusterConnection, documents: DocumentStore, unchecked: Listing | None
    ) -> None:
        """`unchecked` has the tables, if they were not read for this search."""
        self._connection = connection
        self._documents = documents
        self.unchecked = unchecked
        self._versions = itertools.count(1)
        self._sampled: dict[tuple[int, str], int] = {}
        """The versions of the records that were loaded for spelling, by source and id."""
        self._uses: list[TermUse] = []
        self._located: dict[tuple[int, int], Match] = {}
        """Scripts' matches, by source and version."""

    def find(self, plan: Plan, sources: Sequence[SearchedTable]) -> TopMatches:
        self._views = {
            n: it.table for n, it in enumerate(sources) if isinstance(it.table, TableView)
        }
        if not self._views:
            return super().find(plan, sources)
        deadline = time.monotonic() + plan.seconds
        self._first_pass = FirstPass(plan, {n: view.table for n, view in self._views.items()})
        if time.monotonic() >= deadline:
            return TopMatches(0, 0, True, [])
        preference = "p" + digest(" ".join(clause.text for clause in plan.clauses))
        round = Round(self._connection.until(deadline), preference)
        sample = None
        if plan.spelling and len(self._views) == len(sources):
            sample = SpellingSample(self._first_pass, plan.spelling, self._add_sampled)
            sample.ask_first(round)
        if plan.spelling and plan.spelling.completions:
            found = TopMatches(0, 0, False, [])
            self._send_checked(round)
        else:
            self._window = Window(self._first_pass)
            self._window.ask(round)
            round.send()
            round.extend_to(max(deadline, time.monotonic() + plan.seconds / 10))
            found = self._rank_and_load(round, sources, sample)
            self.finds_by_meaning = bool(
                self._window.neighbours and self._window.neighbours.may_match
            )
        if sample and sample.is_needed:
            self._suggest(found, sample)
        found.timed_out |= round.timed_out or time.monotonic() >= deadline
        return found

    def _rank_and_load(
        self, round: Round, sources: Sequence[SearchedTable], sample: SpellingSample | None
    ) -> TopMatches:
        counts = self._window.counts
        scripted = self._search_scripts(sources)
        found, candidates = self._window.rank(
            list(map(_as_candidate, scripted.matches)), self._versions
        )
        self._uses = found.terms
        if counts.more:
            counts.ask_again(round)
            counts.ask_independent_facets(round)
        counts.ask_others(round, found.groups)
        if sample and (self._window.is_fetched or not counts.total):
            sample.ask_doubted(round, found.terms)
        self._ask_records(round, found, candidates)
        self._send_checked(round)
        found.total = counts.total + scripted.total - (0 if counts.is_capped else found.folded)
        found.facets = counts.facets
        for own, more in zip(found.facets, scripted.facets, strict=False):
            own += more
        found.timed_out = scripted.timed_out
        return found

    def _send_checked(self, round: Round) -> None:
        """Asking whether the tables have changed now, and not before, saves a round trip."""

        def check(listing: Listing, answer: Json) -> None:
            if not listing.is_current(answer):
                raise ListingChangedError
            self.unchecked = None

        if listing := self.unchecked:
            round.add(listing.index, listing.check, partial(check, listing))
        round.send()

    def _search_scripts(self, sources: Sequence[SearchedTable]) -> TopMatches:
        """Their words are as rare as they are in the tables, so that the scores compare."""
        plan = self._first_pass.plan
        if not (numbers := [n for n in range(len(sources)) if n not in self._views]):
            return TopMatches(0, 0, False, [])
        if plan.sort:
            message = "On OpenSearch, Sort cannot order a script's records among a table's."
            raise FindwellError("unsupported", f"{message} Search them apart.", "Sort")
        if plan.collapse:
            self.notice = _NOT_COLLAPSED
        own = replace(
            plan, sources=[plan.sources[n] for n in numbers], clauses=self._window.clauses()
        )
        own.raw, own.exact_total, own.spelling, own.meaning = True, True, None, None
        own.page, own.collapse, own.fold = replace(plan.page, start=0, end=plan.count), None, False
        found = super().find(own, [sources[n] for n in numbers])
        for match in found.matches:
            match.source = numbers[match.source]
        self._located = {(it.source, it.version): it for it in found.matches}
        return found

    def _ask_records(self, round: Round, found: TopMatches, candidates: list[Candidate]) -> None:
        ids = {(it.hit.source, it.hit.version): it.id for it in candidates}
        for match, group in zip(found.matches, found.groups, strict=False):
            for copy in group.copies or ():
                self._views[match.source].add_id(copy, ids[match.source, copy])
        versions = {(it.source, ids[it.source, it.version]): it.version for it in found.matches}

        def query(target: TableQuery) -> Json:
            """The record may have changed since it matched."""
            own = with_ids(id for source, id in versions if source == target.number)
            return all_of(own, LIVE, target.visible, target.filter)

        shown = {source for source, _ in versions}
        if targets := [it for it in self._first_pass.targets if it.number in shown]:
            index, among = self._first_pass.across(query, targets)
            body = {"query": among, "size": len(versions), "track_total_hits": False}
            round.add(index, body, partial(self._add_records, versions))

    def _add_records(self, versions: dict[tuple[int, str], int], answer: Json) -> None:
        hits = answer["hits"]["hits"]
        stored = [document.stored for document in as_documents(hits)]
        records, lacking = self._documents.records_at_hand(stored)
        self.notice = _LACKS_TEXT if lacking else self.notice
        for hit, each, record in zip(hits, stored, records, strict=True):
            source = self._first_pass.target_of(hit).number
            self._views[source].add(versions[source, each.id], each, record)

    def _add_sampled(self, answer: Json) -> list[tuple[int, int, str]]:
        hits = answer["hits"]["hits"]
        places = [(self._first_pass.target_of(it).number, it["_source"]["id"]) for it in hits]
        new = [hit for hit, place in zip(hits, places, strict=True) if place not in self._sampled]
        self._sampled |= {it: next(self._versions) for it in places if it not in self._sampled}
        notice = self.notice
        self._add_records(self._sampled, {"hits": {"hits": new}})
        self.notice = notice
        return [(source, self._sampled[source, id], id) for source, id in places]

    def _suggest(self, found: TopMatches, sample: SpellingSample) -> None:
        plan = sample.plan()
        checked = search_loaded(plan, self._views, sample.versions)
        found.suggestions, found.rewrites = checked.suggestions, checked.rewrites
        found.rewrites += sample.other_endings(checked.rewrites)
        found.timed_out |= checked.timed_out

    def locate(self, matches: Sequence[Match]) -> None:
        """Has the built-in engine look for the phrase's words in the fields that are shown."""
        if not self._views or not matches:
            return
        versions: dict[int, list[int]] = {}
        located = {}
        for match in matches:
            if match.source in self._views:
                versions.setdefault(match.source, []).append(match.version)
            else:
                located[match.source, match.version] = self._located[match.source, match.version]
        if versions and self._first_pass.has_words:
            plan, neighbours = self._first_pass.plan, self._window.neighbours
            found = locate(plan, self._uses, self._views, versions, neighbours)
            located |= {(it.source, it.version): it for it in found}
        for match in matches:
            if it := located.get((match.source, match.version)):
                match.in_title, match.in_body = it.in_title, it.in_body
                match.passages, match.in_fields = it.passages, it.in_fields


def _as_candidate(match: Match) -> Candidate:
    """A script's, which has no other id than its version."""
    hit = Hit(match.source, match.version, match.values[0], signals=match.values, parts=match.parts)
    return Candidate(hit, str(match.version), match.version)
