"""Finds a sample of records for the built-in engine's spell checker, which is in SpellChecker.java.

OpenSearch's suggesters count words in all records, whoever may see them. A sample holds only what
the caller may see: records with a doubtful word, and records with words that are like it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.queries import all_of, any_of, best_of, none_of, scoring
from engine.opensearch.rounds import Round
from engine.opensearch.terms import QueryTerm, TermSequence, allowed_edits, in_row, sequences_in
from engine.search.matches import Suggestion, TermUse
from engine.search.plan import Filter, Plan, SearchedField, Spelling

# As in Corrector.java and SpellChecker.java.
_RARE, _COMMONER, _FAR_COMMONER = 4, 8, 50
_SHORTEST_DOUBTED, _LONG_WORD = 4, 7
_MOST_DOUBTED, _MOST_JOINED = 6, 16
_LIKELIEST, _SHORTEST = 10, 20
"""How many records are taken for having a word in a title or in its context, and for their size."""
_SHORT_START = 2
_NEAR_TERMS = 30
_SAMPLED_FIELDS = 8
_ROW_WORDS, _ROW_FIELDS = 8, 3
_LONGEST_PARTED, _LONGEST_PARTED_TWICE = 40, 14
_WITH_CONTEXT, _BESIDE_CONTEXT, _IN_ROW = 100, 300, 1000
_SHORTEST_FIRST = ["_score", {layout.SIZE: {"order": "asc", "unmapped_type": "long"}}, "written"]

Adder = Callable[[Json], list[tuple[int, int, str]]]
"""Loads the records of an answer, and returns the source, version and id of each."""


class SpellingSample:
    """The records from which one phrase is corrected and completed."""

    def __init__(self, first_pass: FirstPass, spelling: Spelling, add: Adder) -> None:
        self._first_pass, self._spelling, self._add = first_pass, spelling, add
        self._plan, self._terms = first_pass.plan, first_pass.terms
        self._doubted: set[int] = set()
        self._may_join = False
        self._passing: dict[int, set[str]] = {}
        self.versions: dict[int, set[int]] = {it.number: set() for it in first_pass.targets}
        """By source."""
        self.open = self._open_term() if spelling.prefix or spelling.completions else None

    @property
    def is_needed(self) -> bool:
        return self.open is not None or bool(self._doubted) or self._may_join

    def _open_term(self) -> int | None:
        if not self._plan.sequence:
            return None
        term = self._terms[t := self._plan.sequence[-1]]
        is_last = self._spelling.starts[-1] + len(term.clause.text) == len(self._spelling.phrase)
        return t if is_last and term.words and term.clause.mode == "word" else None

    def ask_first(self, round: Round) -> None:
        """What is known to be needed before the phrase has been searched."""
        if (t := self.open) is not None:
            more = 1 + self._spelling.completions // 5
            self._ask(round, partial(self._starting, t, weighs=True), _LIKELIEST * more, t)
            self._ask(round, partial(self._starting, t, weighs=False), _SHORTEST * more, t)
            self._ask_holders(round, t)
        if self._spelling.typos and (pairs := self._joinable()):
            index, query = self._first_pass.across(partial(self._joined, pairs))
            body = {"query": query, "size": 0, "terminate_after": 1}
            round.add(index, body, self._note_compound)

    def _note_compound(self, answer: Json) -> None:
        self._may_join = bool(answer["hits"]["total"]["value"])

    def ask_doubted(self, round: Round, uses: Sequence[TermUse]) -> None:
        """For the words that few or none of the search's best matches hold."""
        least = _RARE if self._spelling.typos else 1
        for t in dict.fromkeys(self._plan.sequence):
            term, use = self._terms[t], uses[t]
            is_spelt = term.words and term.clause.mode in ("word", "exact") and not term.is_minor
            is_spelt = is_spelt and t not in self._first_pass.analysed.unscored
            is_rare = use.holders < least or (self._spelling.typos and not use.typed)
            is_rare &= not use.holders or any(_may_be_doubted(it.title) for it in term.words)
            if is_spelt and is_rare and len(self._doubted) < _MOST_DOUBTED:
                self._doubted.add(t)
                if t != self.open or use.holders or not self._is_completed():
                    self._ask_near(round, t, use.holders)
        if self._may_join or (self._doubted and not self._spelling.typos):
            self._ask_compounds(round)

    def _is_completed(self) -> bool:
        return any(self.versions.values()) and len(self._terms[self.open or 0].words) == 1

    def _ask_near(self, round: Round, t: int, holders: int) -> None:
        words = self._terms[t].words
        self._ask_holders(round, t)
        if holders:  # it gives way only to what is one edit away, and commoner
            is_long = len(words) == 1 and len(words[0].title) >= _LONG_WORD
            size = min(holders, _RARE - 1) * (_FAR_COMMONER if is_long else _COMMONER)
            self._ask(round, partial(self._instead, t), size, t if size < _FAR_COMMONER else None)
            return
        self._ask(round, partial(self._near, t, 1, weighs=True), _LIKELIEST, t)
        self._ask(round, partial(self._near, t, 1, weighs=False), _SHORTEST)
        if any(allowed_edits(word.title) > 1 for word in words):
            self._ask(round, partial(self._near, t, 2, weighs=True), _LIKELIEST, t)

    def _instead(self, t: int, target: TableQuery) -> Json:
        is_row = len(self._terms[t].words) > 1
        near = (
            any_of(self._near_rows(t, 1, target))
            if is_row
            else self._near(t, 1, target, weighs=False)
        )
        return all_of(near, none_of(target.holding_as_typed(t)))

    def _ask_holders(self, round: Round, t: int) -> None:
        """Also those that the filter leaves out, since a word that they hold is no typo."""
        parts = [n for n, it in enumerate(self._terms) if it.clause.instead_of == t]

        def holding(target: TableQuery) -> Json:
            typed = scoring(target.holding_as_typed(t), 1)
            passes = {"bool": {"filter": target.filter or {"match_all": {}}, "_name": "passes"}}
            held = all_of(any_of(map(target.holding, [t, *parts])), target.visible)["bool"]
            return {"bool": held | {"should": [typed, scoring(passes, 2)]}}

        index, query = self._first_pass.across(holding)
        round.add(index, _body(query, _RARE), partial(self._read, all_pass=False))

    def _ask_compounds(self, round: Round) -> None:
        """A compound is weighed against the records that have its two words."""
        if not (pairs := self._joinable()):
            return
        self._ask(round, partial(self._joined, pairs), _FAR_COMMONER if self._may_join else _RARE)

        def apart(target: TableQuery) -> Json:
            both = [all_of(target.holding(a), target.holding(b)) for a, b in pairs]
            rows = [self._in_fields(target, self._terms[a], self._words(a, b)) for a, b in pairs]
            return any_of([scoring(any_of(both), 1), scoring(any_of(rows), 1)])

        if self._may_join:
            self._ask(round, apart, _FAR_COMMONER)

    def _ask(
        self, round: Round, like: Callable[[TableQuery], Json], size: int, t: int | None = None
    ) -> None:
        """With `t`, records that also hold the other words come first."""

        def query(target: TableQuery) -> Json:
            others = [it for it in dict.fromkeys(self._plan.sequence) if t not in (it, None)]
            context = [scoring(target.holding(it), _WITH_CONTEXT) for it in others[-_MOST_JOINED:]]
            passing = target.binding(requires=False)
            return {"bool": {"must": like(target), "should": context, "filter": passing}}

        index, across = self._first_pass.across(query)
        round.add(index, _body(across, size), partial(self._read, all_pass=True))

    def _read(self, answer: Json, *, all_pass: bool) -> None:
        for hit, (source, version, id) in zip(
            answer["hits"]["hits"], self._add(answer), strict=True
        ):
            self.versions[source].add(version)
            if all_pass or hit.get("matched_queries"):
                self._passing.setdefault(source, set()).add(id)

    def _fields(self, target: TableQuery, term: QueryTerm) -> list[SearchedField]:
        """The body and the heaviest others, which keeps a query within 1,024 clauses."""
        fields = [it for it in target.fields.values() if term.looks_in(it) and not it.numeric]
        fields.sort(key=lambda it: (it.name != target.source.body, it.form == "None", -it.weight))
        return fields[:_SAMPLED_FIELDS]

    def _words(self, *terms: int) -> list[str]:
        return [word.title for t in terms for word in self._terms[t].words]

    def _in_fields(self, target: TableQuery, term: QueryTerm, row: list[str]) -> Json:
        prose = [it for it in self._fields(target, term) if it.form != "None"]
        return any_of(it.query() for field in prose for it in sequences_in(field, "t", row))

    def _joinable(self) -> list[tuple[int, int]]:
        def is_word(t: int) -> bool:
            return self._terms[t].clause.mode == "word" and len(self._terms[t].words) == 1

        return [it for it in pairwise(self._plan.sequence[:_MOST_JOINED]) if all(map(is_word, it))]

    def _joined(self, pairs: list[tuple[int, int]], target: TableQuery) -> Json:
        found = []
        for first, second in pairs:
            term, word = self._terms[first], "".join(self._words(first, second))
            found += [
                it.query()
                for field in self._fields(target, term)
                for it in term.spelt_as(field, word, target.languages)
            ]
        return all_of(any_of(found), target.visible, target.filter)

    def _starting(self, t: int, target: TableQuery, *, weighs: bool) -> Json:
        term, words = self._terms[t], self._words(t)
        before = [it for it in self._plan.sequence[:-1] if not self._terms[it].is_minor][-1:]
        ways, beside = [], []
        for field in self._fields(target, term):
            kind, row = (
                ("=", [layout.none_term(term.clause.text)])
                if field.form == "None"
                else ("t", words)
            )
            weight = field.weight**2 if weighs else 1
            ways += [
                scoring(it.query(), weight) for it in sequences_in(field, kind, row, is_prefix=True)
            ]
            if before and kind == "t" and weighs:
                following = sequences_in(field, kind, self._words(*before) + words, is_prefix=True)
                beside += [scoring(it.query(), _BESIDE_CONTEXT) for it in following]
        return {"bool": {"must": best_of(ways), "should": best_of(beside)}}

    def _near(self, t: int, edits: int, target: TableQuery, *, weighs: bool) -> Json:
        """A name or a quotation is likelier meant the more of its words a record has."""
        words, fields, count = self._extent(t, target)
        near = []
        for number, word in enumerate(words):
            is_open = t == self.open and number == len(words) - 1
            near.append(
                best_of(
                    scoring(query, field.weight**2 if weighs and len(words) == 1 else 1)
                    for field in fields
                    for query in _like(
                        word, words[number + 1 :][:1], field, edits, count, is_open=is_open
                    )
                )
            )
        return any_of(near + [scoring(it, _IN_ROW) for it in self._near_rows(t, edits, target)])

    def _near_rows(self, t: int, edits: int, target: TableQuery) -> Iterator[Json]:
        words, fields, count = self._extent(t, target)
        words = words[:-1] if t == self.open and len(words) > 2 else words
        for field in (it for it in fields if words[1:] and it.form != "None"):
            rows = [list(sequences_in(field, "t", [word], edits=edits)) for word in words]
            for each in zip(*rows, strict=True):
                yield in_row([{"span_multi": {"match": it.nearest(count)}} for it in each])

    def _extent(self, t: int, target: TableQuery) -> tuple[list[str], list[SearchedField], int]:
        """A term's words, the fields to look in, and how many near spellings each may have."""
        words = self._words(t)[:_ROW_WORDS]
        fields = self._fields(target, self._terms[t])[: _ROW_FIELDS if words[1:] else None]
        return words, fields, _NEAR_TERMS // max(1, len(words) // 2)

    def other_endings(self, rewrites: Sequence[Suggestion]) -> list[Suggestion]:
        """A sample that has one way to finish a word does not prove that there is no other."""
        is_full = sum(map(len, self.versions.values())) >= _SHORTEST
        if self.open is None or not is_full or not self._spelling.prefix:
            return []
        start, typed = self._spelling.starts[-1], self._terms[self.open].clause.text
        own = {it.kind for it in rewrites if it.end > start}
        if len(typed) <= _SHORT_START or own - {"completion"}:
            return []
        return [Suggestion("prefix", start, start + len(typed), typed)]

    def plan(self) -> Plan:
        """For the built-in engine, on the records of the sample."""
        sources = [
            replace(
                it,
                guard=None,
                pins=None,
                boosts=None,
                filter=Filter("ids", values=sorted(self._passing.get(n, ()))),
            )
            for n, it in enumerate(self._plan.sources)
        ]
        known = [t for t in range(len(self._terms)) if t not in self._doubted]
        plan = Plan.unranked(sources, self._plan.clauses, 0, self._plan.seconds)
        plan.sequence, plan.wholes = self._plan.sequence, self._plan.wholes
        plan.spelling = replace(self._spelling, known=known)
        return plan


def _may_be_doubted(word: str) -> bool:
    return len(word) >= _SHORTEST_DOUBTED and word.isalpha()


def _body(query: Json, size: int) -> Json:
    return {"query": query, "size": size, "sort": _SHORTEST_FIRST, "track_total_hits": False}


def _like(
    word: str, following: list[str], field: SearchedField, edits: int, count: int, *, is_open: bool
) -> Iterator[Json]:
    """Near spellings; and with one edit, the word in parts or joined to the next."""
    kind = "=" if field.form == "None" else "t"
    for it in sequences_in(field, kind, [word], edits=min(edits, max(1, allowed_edits(word)))):
        yield it.nearest(count)
    if edits > 1 or kind == "=" or len(word) > _LONGEST_PARTED:
        return
    rows = [[word + following[0]]] if following else []
    rows += [[word[:at], word[at:]] for at in range(1, len(word) - 1)]
    if len(word) <= _LONGEST_PARTED_TWICE and not following:
        cuts = [(a, b) for a in range(2, len(word) - 3) for b in range(a + 2, len(word) - 1)]
        rows += [[word[:a], word[a:b], word[b:]] for a, b in cuts] if field.weight == 1 else []
    yield from (it.query() for row in rows for it in sequences_in(field, kind, row))
    if is_open:
        yield from map(_starting_near, sequences_in(field, kind, [word]))


def _starting_near(sequence: TermSequence) -> Json:
    """The words that start so, but for one mistake."""
    letters = ["\\" + it if not it.isalnum() else it for it in sequence.row[0]]
    starts = set()
    for at in range(len(letters)):
        before, after = "".join(letters[:at]), "".join(letters[at + 1 :])
        swapped = "".join([*letters[at + 1 : at + 2], letters[at], *letters[at + 2 :]])
        starts |= {f"{before}.?{after}", f"{before}.{letters[at]}{after}", before + swapped}
    pattern = f'"{sequence.kind}"({"|".join(sorted(starts))}).*'
    return {"regexp": {sequence.field: pattern if len(letters) > 3 else f'"{sequence.terms[0]}".*'}}
