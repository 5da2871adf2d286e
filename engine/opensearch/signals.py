"""Named queries that measure what the rankers read. NamedScores.java makes signals of their scores.

A BM25 score has the idf of one field and shard in it, which also counts hidden records. So each
term is asked once more with so high a weight that its score is the idf alone, to divide by.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, pairwise, product
from typing import Literal, NamedTuple

from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.opensearch.filters import filter_query
from engine.opensearch.first_pass import FirstPass, TableQuery, combined
from engine.opensearch.queries import any_of, scoring
from engine.opensearch.terms import TermSequence, whole_values
from engine.search.plan import JavaMessage

Kind = Literal[
    "idf", "frequency", "weighted", "location", "distance", "typed", "whole", "name", "boost"
]
_SATURATING = 100_000
# As in SignalReader.java.
_REACH, _NAME_WORDS = 8, 4
MOST_NAME_WORDS = 3
"""Sets of so many of a name's words are indexed."""
_NAMING_TERMS = 7
_PAIRED_SPELLINGS = 4
_MOST_POSITIONAL = 300
"""Of each table. OpenSearch takes 1,024 clauses in one query."""
_MOST_CLAUSES = 1000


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
        parts = (
            any_of(named[at : at + _MOST_CLAUSES]) for at in range(0, len(named), _MOST_CLAUSES)
        )
        optional = {"bool": {"filter": {"match_all": {}}, "should": list(parts)}}
        return {"bool": {"must": query, "filter": optional}} if named else query

    def _measure(self, target: TableQuery) -> _Named:
        self._target, self._own = target, _Named([], [])
        self._idfs: dict[tuple[str, str], int] = {}
        shares = self._plan.page.shares
        for t, term in enumerate(self._terms):
            if not term.is_prohibited and t not in target.absent:
                self._frequency(t)
                self._typed(t)
        if "Exact" in shares:
            self._whole_values()
        if "Section" in shares and target.source.headings and target.table.schema.divided:
            self._names()
        for number, boost in enumerate(target.source.boosts or ()):
            self._add(
                Measure("boost", [], number), scoring(filter_query(boost.filter, target.table), 1)
            )
        for t, term in enumerate(self._terms if "Location" in shares else ()):
            if term.is_typed and t not in target.absent:
                self._location(t)
        for first, second in self._pairs() if "Distance" in shares else ():
            self._distance(first, second)
        return self._own

    def _add(self, measure: Measure, query: Json, *, is_positional: bool = False) -> int:
        number = len(self.measures)
        self.measures.append(measure)
        is_rescored = is_positional and len(self._own.positional) < _MOST_POSITIONAL
        named = self._own.positional if is_rescored else self._own.others
        named.append({"bool": {"must": query, "_name": str(number)}})
        return number

    def _idfs_of(self, sequences: Iterable[TermSequence], t: int | None = None) -> list[int]:
        """With `t`, they tell how rare that term is."""
        keys = [(it.field, term) for it in sequences for term in it.terms]
        for field, term in keys:
            if (field, term) not in self._idfs:
                query = combined(term, {field: _SATURATING})
                self._idfs[field, term] = self._add(Measure("idf", [], -1), query)
            if t is not None:
                self.measures[self._idfs[field, term]].terms.append(t)
        return [self._idfs[key] for key in keys]

    def _frequency(self, t: int) -> None:
        target = self._target
        catenated: dict[str, dict[str, float]] = {}
        for f, sequences in target.sequences[t].items():
            field = target.fields[f]
            unscored = [it.query() for it in sequences if not it.has_positions]
            if unscored := unscored + target.compounds(self._terms[t], field):
                self._add(Measure("frequency", [t], f), scoring(any_of(unscored), 1))
            for it in sequences:
                if it.kind.endswith("c"):
                    catenated.setdefault(it.terms[0], {})[it.field] = field.weight
                elif it.has_positions:
                    query = it.query() if it.row[1:] else combined(it.terms[0], {it.field: 1})
                    self._add(Measure("frequency", [t], f, self._idfs_of([it], t)), query)
        # Few words are ever written with punctuation, so one query serves all fields.
        for term, weights in catenated.items():
            alone = combined(term, dict.fromkeys(weights, _SATURATING))
            idf = self._add(Measure("idf", [t], -1), alone)
            self._add(Measure("weighted", [t], self._main_field(t), [idf]), combined(term, weights))

    def _main_field(self, t: int) -> int:
        """Where Explain puts what is not measured by field."""
        fields = self._target.fields
        searched = [f for f in fields if self._terms[t].looks_in(fields[f])]
        return next(
            (f for f in searched if fields[f].name == self._target.source.body), searched[0]
        )

    def _typed(self, t: int) -> None:
        """In a short phrase a stop word is part of a name; in a long one it is noise."""
        by_field = self._target.typed(self._terms[t])
        if not any(by_field.values()):
            return
        is_minor, f = self._first_pass.minor[t], self._main_field(t)
        if (
            is_minor
        ):  # it matches only the few fields that keep it, which must not make it seem rare
            self._idfs_of([it for it in by_field[f] if it.has_positions], t)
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
            stems = {t: self._terms[t].stems_in(language) for t in named}
            for size in range(1, MOST_NAME_WORDS + 1):
                for terms in combinations(filter(stems.get, named), size):
                    if len(words := {it for t in terms for it in stems[t]}) <= MOST_NAME_WORDS:
                        self._name(terms, words)

    def _name(self, terms: Sequence[int], words: Iterable[str]) -> None:
        feature = f"{layout.NAMES}.{sum(zlib.crc32(it.encode()) for it in words):x}"
        self._add(
            Measure("name", list(terms), -1), {"rank_feature": {"field": feature, "linear": {}}}
        )

    def _placed(self, t: int, f: int) -> list[TermSequence]:
        return [
            it
            for it in self._target.sequences[t][f]
            if it.has_positions and not it.kind.endswith("c")
        ]

    def _location(self, t: int) -> None:
        for f, field in self._target.fields.items():
            measure, sequences = Measure("location", [t], f), self._target.sequences[t][f]
            placed = self._placed(t, f)
            if placed and not (field.top or field.derived):
                rows = [
                    {"query": " ".join(it.terms), "ordered": True, "max_gaps": 0} for it in placed
                ]
                word = {"any_of": {"intervals": [{"match": row} for row in rows]}}
                from_start = {
                    "ordered": True,
                    "intervals": [{"match": {"query": layout.START}}, word],
                }
                query = {placed[0].field: {"all_of": from_start, "boost": layout.TOP_WORDS}}
                self._add(measure, {"intervals": query}, is_positional=True)
            elif sequences and not field.derived:
                self._add(measure, scoring(any_of(it.query() for it in placed or sequences), 1))

    def _pairs(self) -> Iterator[tuple[int, int]]:
        major = [t for t in self._plan.sequence if not self._first_pass.minor[t]]
        pairs = (it for it in dict.fromkeys(pairwise(major)) if it[0] != it[1])
        return (it for it in pairs if not any(t in self._target.absent for t in it))

    def _distance(self, first: int, second: int) -> None:
        """A sloppy phrase counts a pair that is d places off 1 / (1 + d)."""
        for f in self._target.fields:
            pairs = product(self._placed(first, f), self._placed(second, f))
            for a, b in islice((it for it in pairs if _may_meet(*it)), _PAIRED_SPELLINGS):
                near = {"query": " ".join(a.terms + b.terms), "slop": _REACH - 1}
                measure = Measure("distance", [first, second], f, self._idfs_of([a, b]))
                self._add(measure, {"match_phrase": {a.field: near}}, is_positional=True)


def _may_meet(first: TermSequence, second: TermSequence) -> bool:
    """Whether one value can have both: in the same language, and under the same sub-id."""
    languages = {it.row[0].partition(":")[0] for it in (first, second) if it.kind.endswith("s")}
    return len(languages) < 2 and first.kind[:-1] == second.kind[:-1]
