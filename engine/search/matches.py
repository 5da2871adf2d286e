"""What a retriever answers to a plan. TopMatches.java writes it."""

from typing import Literal

import msgspec

from engine.search.plan import JavaMessage
from findwell import FindwellError

SIGNALS = (
    "frequency", "location", "distance", "exact", "whole", "rank", "date", "section", "semantic",
)  # fmt: skip
"""A match's raw measures, as in Signal.java."""
_TOO_LARGE = {
    "Phrase": "The phrase has too many words with * or ~ for the fields that it searches.",
    "Sources": "These are too many Sids for a phrase of this length.",
    "Filter": "The filter has too many entries or values.",
    "Collapse": "The matches have too many different values to count. Narrow the search.",
    "Facets": "The matches have too many different values to count. Narrow the search.",
}


class Contribution(JavaMessage):
    """What a clause, or it and the `next`, added to a signal in a field. -1 is no clause."""

    signal: str
    term: int
    next: int
    field: int
    value: float


class Passage(msgspec.Struct, array_like=True, gc=False):
    """Where the best run of matching words lies in a field, in code points.

    What is shown stays between `low` and `high`. Where `start` is `end`, nothing matched there.
    """

    start: int
    end: int
    marks: list[tuple[int, int]]
    low: int
    high: int
    heading: str = ""
    anchor: str = ""


class InField(msgspec.Struct, array_like=True, gc=False):
    """One of the plan's `marked` fields that matched. A number has no passage."""

    name: str
    adds: bool
    """Whether it has a word that no field before it has."""
    passage: Passage | None


class Match(msgspec.Struct, array_like=True, gc=False):
    """One version of a record in one of the plan's sources."""

    source: int
    version: int
    values: list[float]
    """Its points for each of the page's shares; for a `raw` plan, its SIGNALS."""
    in_title: Passage | None = None
    in_body: Passage | None = None
    passages: list[Passage] = []
    parts: list[Contribution] = []
    """The same by word and field, if the page is explained."""
    in_fields: list[InField] = []


class FacetCount(JavaMessage):
    """How many matches hold a value. A range's value is its place, from 0."""

    value: str | float
    count: int


class Group(JavaMessage):
    """The matches that one match stands for."""

    key: int
    """Under `collapse`, the same for the matches of one value. 0 is none."""
    others: int | None = None
    copies: list[int] | None = None
    """Under `fold`, the versions of its copies."""


class Place(JavaMessage):
    """Where a word stands in a record."""

    source: int
    version: int
    field: str
    start: int
    end: int


class Steered(JavaMessage):
    """A match that rules apply to."""

    source: int
    version: int
    pinned: bool
    boosts: list[int]
    """Places in its source's `boosts`."""


class Suggestion(JavaMessage):
    """Another text for the phrase from `start` to `end`.

    A `correction` or `completion` replaces what was typed. A `compound` matches as well as that.
    An `alternative`, the words with a `prefix`, and a `likelier` spelling match below it.
    """

    kind: Literal["correction", "completion", "compound", "alternative", "prefix", "likelier"]
    start: int
    end: int
    word: str
    place: Place | None = None


class TermUse(JavaMessage):
    """How a clause stands in the window that OpenSearch has found."""

    rarity: float
    holders: int
    """How many of its matches hold the clause."""
    typed: int
    """How many of them hold it as it was typed."""


class TopMatches(JavaMessage):
    """The page's matches, with what was counted over all."""

    total: int
    best: float
    """The highest BM25F score of any match."""
    timed_out: bool
    matches: list[Match]
    facets: list[list[FacetCount]] = []
    """Past the deadline, the last may be missing."""
    groups: list[Group] = []
    """One for each of `matches`, or none if nothing was collapsed or folded."""
    suggestions: list[Suggestion] = []
    rewrites: list[Suggestion] = []
    """If there are any, nothing was searched: the phrase must be written anew first."""
    steered: list[Steered] = []
    terms: list[TermUse] = []
    folded: int = 0
    """On OpenSearch, which counts the total itself: how many matches were folded away."""
    refused: str | None = None
    """The request's key that would take too much memory."""


_decode = msgspec.json.Decoder(TopMatches).decode


def decode_matches(answer: bytes) -> TopMatches:
    found = _decode(answer)
    if found.refused:
        cause = _TOO_LARGE[found.refused.partition("[")[0]]
        message = f"{cause} One search may take a sixth of the setting java_heap_mb."
        raise FindwellError("search_too_large", message, found.refused)
    return found
