"""OpenSearch's hits: what is asked of each, and in which order they stand."""

from collections.abc import Sequence
from functools import cmp_to_key
from typing import Any

import msgspec

from engine.opensearch import facets, layout
from engine.opensearch.connection import Json
from engine.opensearch.first_pass import FirstPass
from engine.search.matches import Contribution
from engine.search.plan import DocValuesField, JavaMessage

_OLDEST_FIRST = {"written": {"order": "asc", "unmapped_type": "long"}}


class Hit(JavaMessage):
    """A match, as ClusterRanking.java takes it."""

    source: int
    version: int
    """It only tells the records of one request apart."""
    score: float
    pin: int | None = None
    """Its place among the pins."""
    scores: dict[str, float] | None = None
    """Those of the named queries; None if it was not measured."""
    rank: float | None = None
    date: float | None = None
    listed: float | None = None
    group: int = 0
    fingerprint: str | None = None
    vectors: str | None = None
    similarity: float | None = None
    """The cosine of its nearest chunk, if k-NN has found that."""
    signals: list[float] | None = None
    parts: list[Contribution] | None = None
    """These two are for a script's record, which Java has measured itself."""


class Candidate(msgspec.Struct, gc=False):
    """A hit, with what identifies and orders it."""

    hit: Hit
    id: str
    written: int
    keys: Sequence[Any] = ()

    @property
    def place(self) -> tuple[int, str]:
        return self.hit.source, self.id


class HitReader:
    """Hits come as doc values, since a stored field would be unpacked with the record's text."""

    def __init__(self, first_pass: FirstPass, recipes: dict[int, str]) -> None:
        """`recipes` has, by source, what a record's `embedded` must be for its vectors to count."""
        self._first_pass, self._recipes = first_pass, recipes
        self._plan = plan = first_pass.plan
        self.group = layout.names(plan.collapse.field).group if plan.collapse else ""
        self._sorted = [(facets.doc_values(it), max if it.descending else min) for it in plan.sort]
        self._numbers = {
            it.number: [
                layout.names(name).numbers if name else ""
                for name in (it.source.rank, it.source.date)
            ]
            for it in first_pass.targets
        }

    def request(self, size: int, *, is_ranked: bool) -> Json:
        """The part of a search that says what to return."""
        fields = ["id", "written", self.group, *(name for name, _ in self._sorted)]
        fields += [layout.FINGERPRINT] if self._plan.fold else []
        if is_ranked:
            fields += [layout.LISTED, *(it for names in self._numbers.values() for it in names)]
            fields += ["embedded", layout.VECTORS] if self._recipes else []
        wanted = list(filter(None, dict.fromkeys(fields)))
        return {
            "size": size,
            "stored_fields": "_none_",
            "docvalue_fields": wanted,
            "track_total_hits": False,
        }

    def sort(self) -> Json:
        [source, *others], page = self._plan.sources, self._plan.page
        is_lifted = (
            source.boosts or (source.rank and page.popularity) or (source.date and page.freshness)
        )
        is_scored = bool(self._first_pass.has_words or others or is_lifted)
        keys = [*map(_sort, self._plan.sort), *(["_score"] if is_scored else []), _OLDEST_FIRST]
        return {"sort": keys, "track_scores": is_scored}

    def read(self, answer: Json, *, is_measured: bool) -> list[Candidate]:
        """In order."""
        return self.ordered([self._read(it, is_measured) for it in answer["hits"]["hits"]])

    def _read(self, given: Json, is_measured: bool) -> Candidate:
        source, fields = self._first_pass.target_of(given).number, given["fields"]
        hit = Hit(source, 0, given["_score"] or 0)
        if self._plan.fold and (fingerprint := fields.get(layout.FINGERPRINT)):
            hit.fingerprint = fingerprint[0]
        if group := fields.get(self.group):
            hit.group = group[0]
        if is_measured:
            hit.scores = given.get("matched_queries") or {}
            hit.rank, hit.date = (
                max(fields.get(it, ()), default=None) for it in self._numbers[source]
            )
            hit.listed = max(fields.get(layout.LISTED, ()), default=None)
            if fields.get("embedded") == [self._recipes.get(source)]:
                hit.vectors = max(fields.get(layout.VECTORS, ()), default=None)
        keys = [extreme(fields.get(name, ()), default=None) for name, extreme in self._sorted]
        return Candidate(hit, fields["id"][0], fields["written"][0], keys)

    def ordered(self, candidates: list[Candidate]) -> list[Candidate]:
        """As OpenSearch sorts them, so that a longer list starts with a shorter one."""
        candidates.sort(key=lambda it: (-it.hit.score, it.written))
        if self._plan.sort:
            candidates.sort(key=cmp_to_key(self._by_keys))
        return candidates

    def _by_keys(self, a: Candidate, b: Candidate) -> int:
        for column, mine, theirs in zip(self._plan.sort, a.keys, b.keys, strict=True):
            if mine is None or theirs is None:
                if mine is not theirs:
                    return 1 if mine is None else -1
            elif mine != theirs:
                return 1 if (mine > theirs) != column.descending else -1
        return 0


def _sort(column: DocValuesField) -> Json:
    order, mode = ("desc", "max") if column.descending else ("asc", "min")
    unmapped = "double" if column.numeric else "keyword"
    how = {"order": order, "mode": mode, "missing": "_last", "unmapped_type": unmapped}
    return {facets.doc_values(column): how}
