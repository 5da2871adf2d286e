"""What each clause of a phrase matches in each field. QueryTerm.java has the same rules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from engine.opensearch import layout
from engine.opensearch.connection import Json
from engine.opensearch.queries import MOST_CLAUSES, all_of, any_of, any_value
from engine.search.compounds import LANGUAGES, SHORTEST_PART
from engine.search.plan import Clause, SearchedField
from engine.search.query_words import QueryWord, query_words

_MOST_ROWS = 20
_LONGEST_FUZZY_WORD = 40
MOST_ENDINGS = 10_000
MOST_NEAR_SPELLINGS = 50
"""So many terms of each field can follow other words, as in `os.p*` and `os.pth~`."""
_PART = re.compile(f"[a-z]{{{SHORTEST_PART},40}}")


def _query_words(
    texts: Iterable[str], languages: Sequence[str], *, catenated: bool = False
) -> dict[tuple[str, str], list[QueryWord]]:
    keys = list(product(dict.fromkeys(texts), languages or [""]))
    return dict(zip(keys, query_words(keys, catenated=catenated), strict=True))


def allowed_edits(word: str) -> int:
    return 0 if not 3 <= len(word) <= _LONGEST_FUZZY_WORD else 1 if len(word) < 6 else 2


class TermSequence(NamedTuple):
    """Terms in a row, in one field of the index. The last may stand for others."""

    field: str
    kind: str
    """What each term starts with. A number has nothing there."""
    row: tuple[str, ...]
    is_prefix: bool = False
    edits: int = 0

    @property
    def has_positions(self) -> bool:
        return bool(self.kind) and not (self.kind.endswith("=") or self.is_prefix or self.edits)

    @property
    def terms(self) -> list[str]:
        return [self.kind + term for term in self.row]

    def query(self) -> Json:
        """It scores by BM25 if the sequence `has_positions`."""
        terms = self.terms
        if len(terms) == 1:
            return self._last("constant_score")
        if self.is_prefix:
            endings = {"query": " ".join(terms), "max_expansions": MOST_ENDINGS}
            return {"match_phrase_prefix": {self.field: endings}}
        if not self.edits:
            return {"match_phrase": {self.field: " ".join(terms)}}
        before = [{"span_term": {self.field: term}} for term in terms[:-1]]
        return in_row([*before, {"span_multi": {"match": self.nearest(MOST_NEAR_SPELLINGS)}}])

    def nearest(self, count: int) -> Json:
        """So many of the terms that its last stands for. It builds its automaton only once."""
        return self._last(f"top_terms_boost_{count}")

    def _last(self, rewrite: str) -> Json:
        term: Json = {"value": self.kind + self.row[-1]}
        if not (self.is_prefix or self.edits):
            return {"term": {self.field: term}}
        term |= {"rewrite": rewrite}
        if self.is_prefix:
            return {"prefix": {self.field: term}}
        return {
            "fuzzy": {self.field: term | {"fuzziness": self.edits, "prefix_length": len(self.kind)}}
        }


class FieldMatches(NamedTuple):
    """What a clause matches in one field, by how that is scored."""

    name: str
    """The field of OpenSearch that has its words."""
    words: list[str]
    """Single terms, such as its stem in each language. A record seldom has more than one."""
    catenated: list[str]
    rows: list[TermSequence]
    unscored: list[Json]

    @classmethod
    def of(cls, sequences: Sequence[TermSequence], others: Sequence[Json] = ()) -> "FieldMatches":
        name, rows, unscored = "", [], list(others)
        words: list[str] = []
        catenated: list[str] = []
        for it in sequences:
            if not it.has_positions:
                unscored.append(it.query())
                continue
            name = it.field
            if len(it.row) > 1:
                rows.append(it)
            else:
                (catenated if it.kind[-1] == "c" else words).append(it.kind + it.row[0])
        return cls(name, words, catenated, rows, unscored)

    @property
    def is_empty(self) -> bool:
        return not (self.name or self.unscored)


def any_term(field: str, terms: Sequence[str], boost: float = 1) -> Json:
    return {"match": {field: {"query": " ".join(terms), "boost": boost}}}


def any_sequence(sequences: Iterable[TermSequence]) -> list[Json]:
    """Unscored. All single terms of a field are one clause."""
    singles: dict[str, list[str]] = defaultdict(list)
    rows, others = [], []
    for it in dict.fromkeys(sequences):
        if it.is_prefix or it.edits:
            others.append(it.query())
        elif len(it.row) > 1:
            rows.append(it)
        else:
            singles[it.field] += it.terms
    others += [_any_row(rows)] if len(rows) > _MOST_ROWS else [it.query() for it in rows]
    return [any_value(*each) for each in singles.items()] + others


def _any_row(rows: Sequence[TermSequence]) -> Json:
    """A text without spaces is a row for each character. A function's clauses count apart."""
    starts = any_of(any_sequence(it._replace(row=it.row[:1]) for it in rows))
    functions = [
        {"filter": any_of(it.query() for it in rows[at : at + MOST_CLAUSES]), "weight": 2}
        for at in range(0, len(rows), MOST_CLAUSES)
    ]
    # A record that passes no function's filter scores 1.
    modes = {"score_mode": "first", "boost_mode": "replace", "min_score": 2}
    return {"function_score": {"query": starts, "functions": functions, **modes}}


def combined(terms: Iterable[str], weights: dict[str, float]) -> Json:
    """BM25F of any of the terms in these fields."""
    fields = [f"{name}^{weight}" for name, weight in weights.items()]
    return {"combined_fields": {"query": " ".join(terms), "fields": fields}}


def in_row(spans: list[Json]) -> Json:
    return {"span_near": {"clauses": spans, "slop": 0, "in_order": True}}


class AnalysedPhrase:
    """The phrase's texts, in each language of the searched records, commonest first."""

    def __init__(self, clauses: Sequence[Clause], languages: Sequence[str]) -> None:
        self.languages = languages
        self.main = languages[0] if languages else ""
        texts = (
            text
            for it in clauses
            for text in chain([it.text], it.spellings or (), *it.synonyms.values())
        )
        self.words = _query_words(texts, languages)
        punctuated = (text for it in clauses for text in it.punctuated or ())
        self.catenations = _query_words(punctuated, languages, catenated=True)
        self.terms = [QueryTerm(clause, self) for clause in clauses]
        self.stop_languages = [
            language
            for language in languages
            if all(it.says_little_in(language) for it in self.terms if it.is_typed)
        ]
        """Those in which the phrase holds nothing but stop words."""
        self.has_only_stop_words = self.main in self.stop_languages
        self.optional = [
            t
            for t, it in enumerate(self.terms)
            if it.is_typed and not it.is_required(even_if_minor=self.has_only_stop_words)
        ]
        self.unscored: set[int] = set()
        """The terms that only match. A pasted text has more than OpenSearch takes one by one."""

    def score_only(self, count: int) -> None:
        """Of each stretch of the optional words the longest, as the likeliest to be rare."""
        terms = self.terms
        major = [t for t in self.optional if not terms[t].is_minor]
        chosen = set([t for t in self.optional if terms[t].is_minor][: max(0, count - len(major))])
        for n in range(count):
            if stretch := major[n * len(major) // count : (n + 1) * len(major) // count]:
                chosen.add(max(stretch, key=lambda t: len(terms[t].clause.text)))
        surplus = set(self.optional) - chosen
        alternatives = {t for t, it in enumerate(terms) if it.clause.instead_of in surplus}
        self.unscored = surplus | alternatives

    def stems(self, text: str, language: str) -> list[str]:
        """One for each of its words that is no stop word."""
        return [it.stems[0] for it in self.words[text, language] if it.stems]


class QueryTerm:
    """One clause, analysed."""

    def __init__(self, clause: Clause, analysed: AnalysedPhrase) -> None:
        self.clause = clause
        self._analysed = analysed
        self.words = analysed.words[clause.text, analysed.main]
        self.is_prohibited = clause.occur == "prohibited"
        self.is_typed = not self.is_prohibited and clause.instead_of is None
        self.is_minor = not clause.keep and self.says_little_in(analysed.main)

    def is_required(self, *, even_if_minor: bool) -> bool:
        expected = self.clause.occur == "expected" and (even_if_minor or not self.is_minor)
        return bool(self.words) and (expected or self.clause.occur == "required")

    @property
    def is_kept(self) -> bool:
        """Whether it is looked for even as a stop word."""
        return self.clause.keep or self.is_prohibited or self.is_required(even_if_minor=False)

    def says_little_in(self, language: str) -> bool:
        return not self.words or self.is_stop_word_in(language)

    def is_stop_word_in(self, language: str) -> bool:
        words = self._analysed.words[self.clause.text, language]
        return self.clause.mode == "word" and len(words) == 1 and not words[0].stems

    def spelt_as(
        self, field: SearchedField, word: str, languages: Sequence[str]
    ) -> list[TermSequence]:
        """What another word would match in its place."""
        if (word, self._analysed.main) not in self._analysed.words:
            self._analysed.words |= _query_words([word], self._analysed.languages)
        return self._synonym(field, word, languages)

    def looks_in(self, field: SearchedField) -> bool:
        return self.clause.field == field.name if self.clause.field else not field.by_name_only

    def as_typed(self, field: SearchedField) -> list[TermSequence]:
        if not self.looks_in(field):
            return []
        if field.numeric:
            number, name = self.clause.number, layout.names(field.name).numbers
            return [] if number is None else [TermSequence(name, "", (repr(number),))]
        if self.clause.mode == "option":
            return self._other_spellings(field, [self._analysed.main])
        if field.form == "None":
            return whole_values(field, self.clause.wholes)
        return list(sequences_in(field, "t", [word.title for word in self.words]))

    def matches(
        self, field: SearchedField, table: str, languages: Sequence[str]
    ) -> list[TermSequence]:
        """`languages` are those of the field's table."""
        clause = self.clause
        if not self.looks_in(field) or clause.mode == "part":
            return []
        if field.numeric or clause.mode == "option":
            return self.as_typed(field)
        kept_in = [it for it in languages if self.is_kept or it in self._analysed.stop_languages]
        lacks_stem = any(map(self.is_stop_word_in, kept_in))
        if field.form == "Standard" and len(self.words) == 1 and clause.mode == "word":
            sequences = self._stems(field, clause.text, languages)
            sequences += self.as_typed(field) if lacks_stem else []
        elif clause.mode in ("prefix", "fuzzy"):
            sequences = self._expanded(field)
        else:
            sequences = self.as_typed(field)
        if clause.mode == "word" and len(self.words) == 1 and field.form != "None":
            words = [self._analysed.words[clause.text, it][0] for it in languages]
            sequences += _punctuated(field, [it for it in words if it.stems or lacks_stem])
        sequences += self._other_spellings(field, languages)
        for synonym in chain(clause.synonyms.get(table, ()), clause.spellings or ()):
            sequences += self._synonym(field, synonym, languages)
        return list(dict.fromkeys(sequences))

    def compounds(self, field: SearchedField, languages: Sequence[str]) -> list[Json]:
        """By a looser rule than Compounds.java's, which needs the stemmer for each candidate."""
        is_prose = field.form == "Standard" and field.sids is None
        if not (self.clause.mode == "part" and self.looks_in(field) and is_prose):
            return []
        found = []
        for language in LANGUAGES.intersection(languages):
            words = self._analysed.words[self.clause.text, language]
            if len(words) == 1 and words[0].stems and _PART.fullmatch(title := words[0].title):
                stem = words[0].stems[0].partition(":")[2]
                part = stem if _PART.fullmatch(stem) and title.startswith(stem) else title
                pattern = f"t([a-z]{{3,}}{part}[a-z]*|{part}[a-z]{{3,}})"
                holding = {"regexp": {layout.names(field.name).words: pattern}}
                found.append(all_of(holding, {"term": {"language": language}}))
        return found

    def _other_spellings(
        self, field: SearchedField, languages: Sequence[str]
    ) -> list[TermSequence]:
        """Catenations.java gives the reasons."""
        is_option = self.clause.mode == "option"
        words = [
            word
            for text in (field.form != "None" and self.clause.punctuated) or ()
            for language in languages
            for word in self._analysed.catenations[text, language]
            if word.title.startswith("-") == is_option
            and (is_option or word.stems or text == text.upper())
        ]
        sequences = _punctuated(field, [it for it in words if not "a" <= it.title[0] <= "z"])
        for word in () if is_option else words:
            is_stemmed = field.form == "Standard" and word.stems
            for term in word.stems if is_stemmed else [word.title]:
                sequences += sequences_in(field, "s" if is_stemmed else "t", [term])
        return list(dict.fromkeys(sequences))

    def _stems(
        self, field: SearchedField, text: str, languages: Sequence[str]
    ) -> list[TermSequence]:
        stems = [stem for it in languages for stem in self._analysed.words[text, it][0].stems]
        return [sequence for stem in stems for sequence in sequences_in(field, "s", [stem])]

    def _expanded(self, field: SearchedField) -> list[TermSequence]:
        kind, row = "t", [word.title for word in self.words]
        if field.form == "None":
            kind, row = "=", [layout.none_term(self.clause.text)]
        if self.clause.mode == "prefix" or len(self.clause.text) > _LONGEST_FUZZY_WORD:
            return list(sequences_in(field, kind, row, is_prefix=True))
        return list(sequences_in(field, kind, row, edits=allowed_edits(row[-1]) if row else 0))

    def _synonym(
        self, field: SearchedField, text: str, languages: Sequence[str]
    ) -> list[TermSequence]:
        if field.form == "None":
            return whole_values(field, [text])
        row = self._analysed.words[text, self._analysed.main]
        if field.form == "Standard" and len(row) == 1 and row[0].stems:
            return self._stems(field, text, languages)
        if field.form == "Standard" and len(row) > 1:
            rows = [self._analysed.words[text, language] for language in languages]
            if all(word.stems for each in rows for word in each):
                stems = ([word.stems[0] for word in each] for each in rows)
                return [sequence for each in stems for sequence in sequences_in(field, "s", each)]
        return list(sequences_in(field, "t", [word.title for word in row]))


def _punctuated(field: SearchedField, words: Sequence[QueryWord]) -> list[TermSequence]:
    terms = dict.fromkeys(term for word in words for term in word.stems or [word.title])
    return [sequence for term in terms for sequence in sequences_in(field, "c", [term])]


def whole_values(field: SearchedField, values: Sequence[str]) -> list[TermSequence]:
    terms = dict.fromkeys(map(layout.none_term, values))
    return [sequence for term in terms for sequence in sequences_in(field, "=", [term])]


def sequences_in(
    field: SearchedField, kind: str, row: list[str], *, is_prefix: bool = False, edits: int = 0
) -> Iterator[TermSequence]:
    """One for each sub-id that the field is limited to."""
    its = layout.names(field.name)
    name = its.none if kind == "=" else its.words if field.sids is None else its.sid_words
    for sid in [""] if field.sids is None else map(layout.sid_prefix, field.sids):
        if row:
            yield TermSequence(name, sid + kind, tuple(row), is_prefix, edits)
