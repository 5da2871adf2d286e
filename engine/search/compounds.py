"""Lets a word find the German and Dutch compounds that it is part of (see Compounds.java)."""

from collections.abc import Sequence

from engine.search.plan import Clause
from engine.search.sources import SearchedTable

LANGUAGES = frozenset({"de", "nl"})
SHORTEST_PART = 4
_MOST_WORDS = 8


def may_be_in(sources: Sequence[SearchedTable]) -> bool:
    return any(not LANGUAGES.isdisjoint(source.languages) for source in sources)


def _parts(clauses: Sequence[Clause]) -> list[int]:
    """The numbers of the clauses that are looked for in compounds."""
    return [
        number
        for number, it in enumerate(clauses)
        if it.mode == "word" and it.occur != "prohibited" and it.instead_of is None
        if len(it.text) >= SHORTEST_PART
    ][:_MOST_WORDS]


def with_compounds(clauses: Sequence[Clause]) -> list[Clause]:
    """Each is an alternative to its word, and so ranks below it."""
    added = [
        Clause(clauses[n].text, "allowed", "part", 1, [], {}, clauses[n].field, instead_of=n)
        for n in _parts(clauses)
    ]
    return [*clauses, *added]
