"""Named queries that measure what the rankers read. NamedScores.java makes signals of their scores.

A BM25 score has the idf of one field and shard in it, which also counts hidden records. So each
term is asked once more with so high a weight that its score is the idf alone, to divide by.
"""

import zlib
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise, product
from typing import Literal, NamedTuple

from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.opensearch.filters import filter_query
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.queries import MOST_CLAUSES, any_of, scoring
from engine.opensearch.terms import FieldMatches, any_term, combined, whole_values
from engine.search.plan import JavaMessage

Kind = Literal[
    "idf", "frequency", "weighted", "location", "distance", "typed", "whole", "name", "boost"
]
_SATURATING = 100_000
_NAME_WORDS = 4
"""As in SignalReader.java."""
MOST_NAME_WORDS = 3
"""Sets of so many of a name's words are indexed."""
_NAMING_TERMS = 7
_PAIRED_SPELLINGS = 8
_MOST_POSITIONAL = 100
"""Of each table."""
_MOST_RESCORED_CLAUSES = 700


class Measure(JavaMessage):
    """What the query that is named by its number measures."""

    kind: Kind
    terms: list[int]
    field: int
    idfs: list[int] | None = None
    """The numbers of those whose scores it is to be divided by."""


class _Named(NamedTuple):
    """One table's named queries."""

    positional: list[Json]
    others: list[Json]


class SignalQueries:
    """The named queries of one search."""

    def __init__(self, first_pass: FirstPass) -> None:
        self._first_pass = first_pass
        self._plan, self._terms = first_pass.plan, first_pass.terms
        self.measures: list[Measure] = []
        self._rescored_clauses = 0
        self._named = {it.number: self._measure(it) for it in first_pass.targets}

    def rescore(self) -> Json | None:
        """Has each shard order its best by their positions too, before those of all are merged."""
        if not any(it.positional for it in self._named.values()):
            return None
        _, query = self._first_pass.across(lambda it: any_of(self._named[it.number].positional))
        return {"rescore_query": query, "rescore_query_weight": 0.25}

    def measuring(self, query: Json, target: TableQuery, *, is_rescored: bool) -> Json:
        """Lucene drops an optional filter, so these are run on the hits alone."""
        positional, others = self._named[target.number]
        named = others if is_rescored else others + positional
        parts = (any_of(named[at : at + MOST_CLAUSES]) for at in range(0, len(named), MOST_CLAUSES))
        optional = {"bool": {"filter": {"match_all": {}}, "should": list(parts)}}
        return {"bool": {"must": query, "filter": optional}} if named else query

    def _measure(self, target: TableQuery) -> _Named:
        self._target, self._own = target, _Named([], [])
        self._idfs: dict[tuple[str, ...], int] = {}
        shares = self._plan.page.shares
        for t in self._first_pass.scored:
            self._frequency(t)
            self._typed(t)
        if "Exact" in shares:
            self._whole_values()
        if "Section" in shares and target.source.headings and target.table.state.format > 1:
            self._names()
        for number, boost in enumerate(target.source.boosts or ()):
            self._add(
                Measure("boost", [], number), scoring(filter_query(boost.filter, target.table), 1)
            )
        for t in self._first_pass.scored if "Location" in shares else ():
            if self._terms[t].is_typed:
                self._location(t)
        for (first, second), gap in self._pairs().items() if "Distance" in shares else ():
            self._distance(first, second, gap)
        return self._own

    def _add(self, measure: Measure, query: Json, *, positional_clauses: int = 0) -> int:
        number = len(self.measures)
        self.measures.append(measure)
        clauses = self._rescored_clauses + positional_clauses
        has_room = len(self._own.positional) < _MOST_POSITIONAL and clauses < _MOST_RESCORED_CLAUSES
        named = self._own.others
        if positional_clauses and has_room:
            named, self._rescored_clauses = self._own.positional, clauses
        named.append({"bool": {"must": query, "_name": str(number)}})
        return number

    def _idf(self, field: str, terms: Sequence[str], t: int | None = None) -> int:
        """That of the one of these terms that a record has. With `t`, it tells how rare that is."""
        if (key := (field, *terms)) not in self._idfs:
            self._idfs[key] = self._add(
                Measure("idf", [], -1), combined(terms, {field: _SATURATING})
            )
        if t is not None:
            self.measures[self._idfs[key]].terms.append(t)
        return self._idfs[key]

    def _frequency(self, t: int) -> None:
        catenated: dict[tuple[str, ...], dict[str, float]] = {}
        for f, it in self._target.matches(t).items():
            if it.unscored:
                self._add(Measure("frequency", [t], f), scoring(any_of(it.unscored), 1))
            if it.words:
                idfs = [self._idf(it.name, it.words, t)]
                self._add(Measure("frequency", [t], f, idfs), self._bm25(it.name, it.words))
            for row in it.rows:
                idfs = [self._idf(it.name, [term], t) for term in row.terms]
                self._add(Measure("frequency", [t], f, idfs), row.query())
            if it.catenated:
                catenated.setdefault(tuple(it.catenated), {})[it.name] = self._target.fields[
                    f
                ].weight
        # Few words are ever written with punctuation, so one query serves all fields.
        for terms, weights in catenated.items():
            idf = self._add(
                Measure("idf", [t], -1), combined(terms, dict.fromkeys(weights, _SATURATING))
            )
            self._add(
                Measure("weighted", [t], self._main_field(t), [idf]), combined(terms, weights)
            )

    def _bm25(self, field: str, terms: Sequence[str]) -> Json:
        """An index of format 1 has a similarity of its own, which only one query ignores."""
        is_first = self._target.table.state.format == 1
        return combined(terms, {field: 1}) if is_first else any_term(field, terms)

    def _main_field(self, t: int) -> int:
        """Where Explain puts what is not measured by field."""
        fields = self._target.fields
        searched = [f for f in fields if self._terms[t].looks_in(fields[f])]
        return next(
            (f for f in searched if fields[f].name == self._target.source.body), searched[0]
        )

    def _typed(self, t: int) -> None:
        """In a short phrase a stop word is part of a name; in a long one it is noise."""
        if not (by_field := self._target.typed(t)):
            return
        is_minor, f = self._first_pass.minor[t], self._main_field(t)
        # It matches only the few fields that keep it, which must not make it seem rare.
        if is_minor and (typed := by_field.get(f)) and typed.words:
            self._idf(typed.name, typed.words, t)
        if not is_minor or len(self._plan.sequence) <= _NAME_WORDS:
            self._add(Measure("typed", [t], f), scoring(self._target.holding_as_typed(t), 1))

    def _whole_values(self) -> None:
        for f, field in self._target.fields.items():
            is_whole = not (field.derived or field.by_name_only or field.numeric)
            if is_whole and (wholes := whole_values(field, self._plan.wholes)):
                self._add(Measure("whole", [], f), scoring(any_of(it.query() for it in wholes), 1))

    def _names(self) -> None:
        """SectionNames.java has indexed what each set of a name's words is worth."""
        for whole in self._plan.wholes:
            self._name([], [layout.whole_value(whole)])
        major = [t for t in dict.fromkeys(self._plan.sequence) if not self._first_pass.minor[t]]
        named = [t for t in major if self._terms[t].clause.field is None][:_NAMING_TERMS]
        for language in self._target.languages[:2]:
            stems = {
                t: self._first_pass.analysed.stems(self._terms[t].clause.text, language)
                for t in named
            }
            for size in range(1, MOST_NAME_WORDS + 1):
                for terms in combinations(filter(stems.get, named), size):
                    if len(words := {it for t in terms for it in stems[t]}) <= MOST_NAME_WORDS:
                        self._name(terms, words)
            for word, replaced in self._other_spellings(named).items():
                if len(own := self._first_pass.analysed.stems(word, language)) == 1:
                    self._name(replaced, own)

    def _other_spellings(self, terms: Sequence[int]) -> dict[str, list[int]]:
        """Such as a compound, with the terms that it stands for."""
        found: dict[str, list[int]] = {}
        for t in terms:
            clause = self._terms[t].clause
            for word in [
                *(clause.spellings or ()),
                *clause.synonyms.get(self._target.table.name, ()),
            ]:
                found.setdefault(word, []).append(t)
        return found

    def _name(self, terms: Sequence[int], words: Iterable[str]) -> None:
        key = [f"{sum(zlib.crc32(it.encode()) for it in words):x}"]
        measure = Measure("name", list(terms), -1, [self._idf(layout.NAMES, key)])
        self._add(measure, any_term(layout.NAMES, key))

    def _location(self, t: int) -> None:
        for f, it in self._target.matches(t).items():
            field, measure = self._target.fields[f], Measure("location", [t], f)
            rows = [" ".join(row) for row in _rows(it)] or it.catenated
            if field.derived or not (rows or it.unscored):
                continue
            if field.top or not rows:
                anywhere = [*it.unscored, *({"match_phrase": {it.name: row}} for row in rows)]
                self._add(measure, scoring(any_of(anywhere), 1))
                continue
            each = [{"match": {"query": row, "ordered": True, "max_gaps": 0}} for row in rows]
            parts = [{"match": {"query": layout.START}}, {"any_of": {"intervals": each}}]
            query = {"all_of": {"ordered": True, "intervals": parts}, "boost": layout.TOP_WORDS}
            clauses = 1 + sum(len(row.split()) for row in rows)
            self._add(measure, {"intervals": {it.name: query}}, positional_clauses=clauses)

    def _pairs(self) -> dict[tuple[int, int], int]:
        """The terms that follow each other in the phrase, and how many words apart."""
        minor, unscored = self._first_pass.minor, self._first_pass.analysed.unscored
        major = [(at, t) for at, t in enumerate(self._plan.sequence) if not minor[t]]
        return {
            (a, b): j - i
            for (i, a), (j, b) in pairwise(major)
            if a != b and unscored.isdisjoint((a, b))
        }

    def _distance(self, first: int, second: int, gap: int) -> None:
        """A sloppy phrase counts words that are d apart 1/d. A short reach makes up for 1/d²."""
        of_first, of_second = map(self._target.matches, (first, second))
        for f in of_first.keys() & of_second.keys():
            a, b = of_first[f], of_second[f]
            if compounds := [it for it in a.words if it in b.words]:
                measure = Measure("distance", [first, second], f, [self._idf(a.name, compounds)])
                self._add(measure, self._bm25(a.name, compounds))
            pairs = [it for it in product(_rows(a), _rows(b)) if _may_meet(*it)][:_PAIRED_SPELLINGS]
            phrases: dict[tuple[int, ...], list[Json]] = {}
            for one, other in pairs:
                idfs = (*self._idfs_in(a, one), *self._idfs_in(b, other))
                near = {"query": " ".join(one + other), "slop": gap + 1}
                phrases.setdefault(idfs, []).append({"match_phrase": {a.name: near}})
            for idfs, queries in phrases.items():
                self._add(
                    Measure("distance", [first, second], f, list(idfs)),
                    any_of(queries),
                    positional_clauses=len(queries),
                )

    def _idfs_in(self, matches: FieldMatches, row: list[str]) -> list[int]:
        if len(row) == 1:
            return [self._idf(matches.name, matches.words)]
        return [self._idf(matches.name, [term]) for term in row]


def _rows(matches: FieldMatches) -> list[list[str]]:
    return [[term] for term in matches.words] + [row.terms for row in matches.rows]


def _may_meet(first: list[str], second: list[str]) -> bool:
    """Whether one record can have both. A stem has its language before a colon."""
    languages = {row[0].partition(":")[0] for row in (first, second) if ":" in row[0]}
    return len(languages) < 2 and first != second
