"""A plan as OpenSearch's own queries, which find the matches and choose the best by BM25."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import Json
from engine.opensearch.filters import filter_query, permitted
from engine.opensearch.queries import (
    LIVE,
    all_of,
    any_of,
    best_of,
    boosted,
    clause_count,
    scoring,
    with_ids,
)
from engine.opensearch.steering import steered
from engine.opensearch.terms import (
    AnalysedPhrase,
    FieldMatches,
    TermSequence,
    any_sequence,
    any_term,
    combined,
)
from engine.search.plan import Filter, Plan, SearchedField, SourcePlan

_USUAL_SCORE = 1.5
"""For a match that has no score of its own, such as a prefix's."""
_OTHER_WAYS = 0.3
"""What a word's further fields and spellings add to its best. BM25F adds before it saturates."""
_PER_SOURCE = 2**-16
"""Without words, so little of a score puts the tables in the order of the sources."""
_K1 = 1.2
_MOST_TERM_QUERIES = 300
_FEWEST_SCORED, _MOST_SCORED = 8, 100
_SCORED_CLAUSES = 700
"""It leaves a third of OpenSearch's limit for filters and for the words that only match."""
_STOP_WORD, _ALTERNATIVE, _COMPOUND = 0.1, 0.001, 0.1


class TableQuery:
    """One table of a search."""

    def __init__(
        self, number: int, plan: Plan, table: ClusterTable, analysed: AnalysedPhrase
    ) -> None:
        self.number = number
        """Its place among the plan's sources."""
        self.source: SourcePlan = plan.sources[number]
        self.table = table
        self.languages = table.state.languages
        self._plan, self._analysed = plan, analysed
        self.fields = {
            f: it for f, it in enumerate(self.source.fields) if it.name in table.entry.held
        }
        """By their places in the source, those that a record has ever had."""
        self._matches: dict[int, dict[int, FieldMatches]] = {}
        ways = len(analysed.terms) * len(self.fields) * len(self.languages)
        self._combines = table.state.format == 1 or ways > _MOST_TERM_QUERIES
        """`combined_fields` cannot skip as term queries do, but has fewer clauses, and is BM25."""
        self.visible = permitted(table, self.source.guard)
        self.filter = self.filtering(self.source.filter)

    def filtering(self, test: Filter | None) -> Json | None:
        return filter_query(test, self.table) if test else None

    def matches(self, t: int) -> dict[int, FieldMatches]:
        """By field."""
        if t not in self._matches:
            found = {f: FieldMatches.of(*self._sought(t, it)) for f, it in self.fields.items()}
            self._matches[t] = {f: it for f, it in found.items() if not it.is_empty}
        return self._matches[t]

    def _sought(self, t: int, field: SearchedField) -> tuple[list[TermSequence], list[Json]]:
        term = self._analysed.terms[t]
        sequences = term.matches(field, self.table.name, self.languages)
        return sequences, term.compounds(field, self.languages)

    def typed(self, t: int) -> dict[int, FieldMatches]:
        term = self._analysed.terms[t]
        found = {f: FieldMatches.of(term.as_typed(field)) for f, field in self.fields.items()}
        return {f: it for f, it in found.items() if not it.is_empty}

    def holding(self, t: int) -> Json:
        """The records that a term matches, scored by it."""
        return best_of(self._ways(self.matches(t), combines=self._combines), _OTHER_WAYS)

    def holding_as_typed(self, t: int) -> Json:
        return any_of(self._ways(self.typed(t), combines=True))

    def _holding_any(self, terms: Iterable[int]) -> Json:
        sought = [self._sought(t, field) for t in terms for field in self.fields.values()]
        sequences = any_sequence(it for sequences, _ in sought for it in sequences)
        return any_of(sequences + [it for _, compounds in sought for it in compounds])

    def _ways(self, by_field: dict[int, FieldMatches], *, combines: bool) -> list[Json]:
        ways = []
        together: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
        for f, it in by_field.items():
            weight = self.fields[f].weight
            saturated = (_K1 + 1) * weight / (_K1 + weight)
            ways += [scoring(query, _USUAL_SCORE * saturated) for query in it.unscored]
            ways += [boosted(row.query(), saturated) for row in it.rows]
            if it.catenated:
                together[tuple(it.catenated)][it.name] = weight
            if it.words and combines:
                together[tuple(it.words)][it.name] = weight
            elif it.words:
                ways.append(any_term(it.name, it.words, saturated))
        return ways + [combined(*each) for each in together.items()]

    @cached_property
    def _clauses(self) -> dict[str, list[Json]]:
        """Those of a `bool` query."""
        clauses: dict[str, list[Json]] = {"must": [], "should": [], "must_not": []}
        terms, is_all_minor = self._analysed.terms, self._analysed.has_only_stop_words
        unscored = self._analysed.unscored
        alternatives: dict[int | None, list[Json]] = defaultdict(list)
        for t, term in enumerate(terms):
            if (typed := term.clause.instead_of) is not None and t not in unscored:
                share = _COMPOUND if term.clause.mode == "part" else _ALTERNATIVE
                alternatives[typed].append(boosted(self.holding(t), share))
        if unscored:
            clauses["should"].append(scoring(self._holding_any(sorted(unscored)), _ALTERNATIVE))
        if prohibited := [t for t, term in enumerate(terms) if term.is_prohibited]:
            clauses["must_not"].append(self._holding_any(prohibited))
        for t, term in enumerate(terms):
            if term.is_typed and t not in unscored:
                is_required = term.is_required(even_if_minor=is_all_minor)
                weight = term.clause.weight * (
                    _STOP_WORD if term.is_minor and not is_all_minor else 1
                )
                occur = "must" if is_required else "should"
                clauses[occur].append(boosted(any_of([self.holding(t), *alternatives[t]]), weight))
        return clauses

    def binding(self, *, requires: bool) -> Json:
        """What a record must pass to match without its words: as a pin, or by its meaning."""
        required = self._clauses["must"] if requires else []
        passed = all_of(LIVE, self.visible, self.filter, *required)["bool"]
        return {"bool": passed | {"must_not": self._clauses["must_not"]}}

    def matching(self, more: Sequence[str] = (), wider: Filter | None = None) -> Json:
        """Also the pins, and the records with `more` ids. `wider` replaces the source's filter."""
        must, should, must_not = self._clauses.values()
        has_words = any(term.is_typed for term in self._analysed.terms)
        ids = [*(self.source.pins or ()), *more]
        words: Json = {"bool": {"must": must, "should": should}} if must else any_of(should)
        listed = scoring({"match_all": {}}, 1 - self.number * _PER_SOURCE)
        words = steered(words if has_words else listed, self.source, self.table, self._plan.page)
        needs_words = has_words and not ids  # which no tombstone has
        filters = all_of(
            None if needs_words else LIVE, self.visible, self.filtering(wider) or self.filter
        )
        scored = any_of([words, scoring(with_ids(ids), 0)]) if ids else words
        return {"bool": filters["bool"] | {"must": scored, "must_not": must_not}}


class FirstPass:
    """The tables of one search. OpenSearch searches them as one, each by its own query."""

    def __init__(self, plan: Plan, tables: dict[int, ClusterTable]) -> None:
        """`tables` are by their places among the plan's sources."""
        self.plan = plan
        largest_first = sorted(tables.values(), key=lambda table: -table.state.magnitude)
        languages = dict.fromkeys(it for table in largest_first for it in table.state.languages)
        self.analysed = AnalysedPhrase(plan.clauses, list(languages))
        self.terms = self.analysed.terms
        self.targets = [TableQuery(n, plan, table, self.analysed) for n, table in tables.items()]
        self._by_alias = {it.table.index: it for it in self.targets}
        self.has_words = any(term.is_typed for term in self.terms)
        if len(self.analysed.optional) > _FEWEST_SCORED:
            self._limit_scored()
        self.scored = self._scored()
        self.minor = [it.is_minor and not self.analysed.has_only_stop_words for it in self.terms]

    def _scored(self) -> list[int]:
        unscored = self.analysed.unscored
        return [t for t, it in enumerate(self.terms) if not it.is_prohibited and t not in unscored]

    def _limit_scored(self) -> None:
        """What a word takes grows with the tables, their fields and their languages."""
        count = min(len(self.analysed.optional), _MOST_SCORED)
        while True:
            self.analysed.score_only(count)
            clauses = clause_count([it.holding(t) for t in self._scored() for it in self.targets])
            if clauses <= _SCORED_CLAUSES or count == _FEWEST_SCORED:
                return
            count = max(_FEWEST_SCORED, count * _SCORED_CLAUSES // clauses)

    def target_of(self, hit: Json) -> TableQuery:
        return self._by_alias[hit["_index"].rpartition("-")[0]]

    def across(
        self, query: Callable[[TableQuery], Json], targets: Iterable[TableQuery] | None = None
    ) -> tuple[str, Json]:
        """What to search, and a query that is each table's own in its index."""
        chosen = list(self.targets if targets is None else targets)
        if len(chosen) == 1:
            return chosen[0].table.index, query(chosen[0])
        own = (
            {"bool": {"filter": {"term": {"_index": it.table.index}}, "must": query(it)}}
            for it in chosen
        )
        return ",".join(it.table.index for it in chosen), any_of(own)
