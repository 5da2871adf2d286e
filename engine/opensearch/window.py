"""The first round of a search: it finds and measures the best matches, and Java ranks them."""

from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from engine.lucene import jvm
from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.opensearch.counts import MatchCounts, Rarities
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.hits import Candidate, Hit, HitReader
from engine.opensearch.neighbours import Neighbours, recipes_of
from engine.opensearch.queries import all_of, none_of, with_ids
from engine.opensearch.rounds import Round
from engine.opensearch.signals import Measure, SignalQueries
from engine.search.matches import TopMatches, decode_matches
from engine.search.plan import WINDOW, Boost, Clause, Filter, Plan

_NAMED = 25
"""So many indexes fit into a URL."""
_FOLDED = 1000
"""DEPTH in Copies.java."""


class _Found(msgspec.Struct):
    """What ClusterRanking.java takes."""

    plan: Plan
    measures: list[Measure]
    minor: list[bool]
    hits: list[Hit]
    window: int


class Window:
    """The best 100 are asked for alike for every page, and any after them apart."""

    def __init__(self, first_pass: FirstPass) -> None:
        self._first_pass = first_pass
        self._plan = plan = first_pass.plan
        self._by_score = first_pass.has_words and not plan.sort
        self.is_fetched = bool(plan.count or (plan.spelling and plan.spelling.typos))
        """Even a count needs the window, if that is to tell which words are doubtful."""
        self._signals = SignalQueries(first_pass)
        self._reader = HitReader(first_pass, recipes_of(first_pass))
        self._rarities = Rarities(first_pass)
        self.counts = MatchCounts(first_pass)
        self.neighbours = Neighbours(first_pass, plan.meaning) if plan.meaning else None
        self._pins: list[Candidate] = []
        self._best: list[Candidate] = []
        self._later: list[Candidate] = []

    def ask(self, round: Round) -> None:
        plan = self._plan
        self._ask_best(round)
        self.counts.ask_independent_facets(round)
        if self.neighbours:
            self.neighbours.ask(round, self._signals, self._reader)
        if not plan.count:
            return
        if self._rarities.is_needed():
            self._rarities.ask(round)
        if pinning := [it for it in self._first_pass.targets if it.source.pins]:
            self._ask_pins(round, pinning)
        if plan.collapse:
            self._ask_leaders(round)
        elif plan.fold or plan.page.end > WINDOW:
            size = plan.page.end + (_FOLDED if plan.fold else WINDOW)
            needs_parts = plan.page.explain or any(it.boosts for it in plan.sources)
            self._ask_later(round, size, is_measured=needs_parts or plan.page.end > WINDOW)

    def _ask_best(self, round: Round) -> None:
        size = WINDOW if self.is_fetched else 0
        rescore = self._signals.rescore() if self._by_score and size else None

        def query(target: TableQuery) -> Json:
            own = target.matching()
            return self._signals.measuring(own, target, is_rescored=bool(rescore)) if size else own

        def read(answer: Json) -> None:
            self.counts.read(answer)
            self._best = self._reader.read(answer, is_measured=True)

        index, matching = self._first_pass.across(query)
        body = {
            "query": matching,
            **self._reader.request(size, is_ranked=True),
            **self.counts.request(),
        }
        if rescore:
            body["rescore"] = {"window_size": WINDOW, "query": rescore}
        elif size:
            body |= self._reader.sort()
        round.add(index, body, read, is_scored=bool(size))

    def _ask_pins(self, round: Round, targets: list[TableQuery]) -> None:
        def read(answer: Json) -> None:
            self._pins = self._reader.read(answer, is_measured=False)
            for it in self._pins:
                it.hit.pin = (self._plan.sources[it.hit.source].pins or []).index(it.id)
            self._pins.sort(key=lambda it: (it.hit.pin, it.hit.source))

        index, query = self._first_pass.across(
            lambda it: all_of(with_ids(it.source.pins or ()), it.binding(requires=False)), targets
        )
        size = sum(len(it.source.pins or ()) for it in targets)
        round.add(index, {"query": query, **self._reader.request(size, is_ranked=False)}, read)

    def _ask_leaders(self, round: Round) -> None:
        """`collapse` would take the records without a value for one group."""
        has_value = {"exists": {"field": self._reader.group}}
        size = self._plan.page.end + WINDOW
        self._ask_later(round, size, is_measured=True, among=none_of(has_value))
        # It refuses an index without the field, so each must be named.
        having = [
            it
            for it in self._first_pass.targets
            if self._reader.group in layout.field_mappings(it.table.schema)
        ]
        collapse = {"collapse": {"field": self._reader.group}}
        for targets in (having[at : at + _NAMED] for at in range(0, len(having), _NAMED)):
            self._ask_later(
                round, size, is_measured=True, among=has_value, targets=targets, more=collapse
            )

    def _ask_later(
        self,
        round: Round,
        size: int,
        *,
        is_measured: bool,
        among: Json | None = None,
        targets: list[TableQuery] | None = None,
        more: Json | None = None,
    ) -> None:
        def query(target: TableQuery) -> Json:
            own = (
                {"bool": {"must": target.matching(), "filter": among}}
                if among
                else target.matching()
            )
            return self._signals.measuring(own, target, is_rescored=False) if is_measured else own

        def read(answer: Json) -> None:
            self._later += self._reader.read(answer, is_measured=is_measured)

        index, matching = self._first_pass.across(query, targets)
        body = {
            "query": matching,
            **self._reader.request(size, is_ranked=is_measured),
            **self._reader.sort(),
        }
        round.add(index, body | (more or {}), read, is_scored=is_measured)

    def clauses(self) -> list[Clause]:
        """With their rarities, if those were counted."""
        return [replace(it, rarity=self._rarities.of(t)) for t, it in enumerate(self._plan.clauses)]

    def rank(
        self, scripted: list[Candidate], versions: Iterator[int]
    ) -> tuple[TopMatches, list[Candidate]]:
        """The page, and all candidates."""
        window, later = self._merged(scripted)
        candidates = window + later
        for it in candidates:
            it.hit.version = it.hit.version or next(versions)
        sources = [
            replace(it, filter=None, guard=None, pins=None, boosts=_factors(it.boosts))
            for it in self._plan.sources
        ]
        plan = replace(self._plan, sources=sources, clauses=self.clauses())
        hits = [it.hit for it in candidates]
        found = _Found(plan, self._signals.measures, self._first_pass.minor, hits, len(window))
        return decode_matches(jvm.rank(found)), candidates

    def _merged(self, scripted: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
        """The window, and what follows it."""
        ordered = self._reader.ordered
        best, later = ordered(self._best + scripted), ordered(self._later)
        near = self._near(best + later)
        if self._plan.fold:  # copies are compared by their scores, which `rescore` has raised
            scores = {it.place: it.hit.score for it in later}
            for it in best:
                it.hit.score = scores.get(it.place, it.hit.score)
        if self._by_score:
            room = max(0, WINDOW - len(self._pins) - len(near))
            taken = {it.place for it in self._pins + near}
            others = [it for it in best if it.place not in taken]
            first = self._pins + others[:room] + near + others[room:]
        else:
            first, later = self._pins + ordered(best + near + later), []
        distinct: dict[tuple[int, str], Candidate] = {}
        for it in first + later:
            distinct.setdefault(it.place, it)
        merged = list(distinct.values())
        size = min(WINDOW, len({it.place for it in first}))
        if not self._plan.collapse:
            return merged[:size], merged[size:]
        # Within the window, the rankers choose which match stands for a group.
        groups: set[int] = set()
        is_first = partial(_is_first_of_group, groups)
        window = [it for it in merged[:size] if is_first(it) or self._by_score]
        return window, list(filter(is_first, merged[size:]))

    def _near(self, by_words: list[Candidate]) -> list[Candidate]:
        """Those that match by their meaning, as words found them if they did."""
        if not self.neighbours:
            return []
        measured = {it.place: it for it in reversed(by_words) if it.hit.scores is not None}
        for it in self.neighbours.nearest:
            measured.get(it.place, it).hit.similarity = it.hit.similarity
        near = self.neighbours.matching()
        more: dict[int, list[str]] = {}
        for it in near:
            if it.place not in measured:
                more.setdefault(it.hit.source, []).append(it.id)
        self.counts.more = more
        return [measured.get(it.place, it) for it in near]


def _is_first_of_group(seen: set[int], candidate: Candidate) -> bool:
    group = candidate.hit.group
    is_first = not group or group not in seen
    seen.add(group)
    return is_first


def _factors(boosts: list[Boost] | None) -> list[Boost] | None:
    return boosts and [Boost(Filter("all"), it.factor) for it in boosts]
