"""A search as both engines are asked it. Plan.java mirrors it."""

from typing import Literal

import msgspec

from findwell.tables import TextFilter

WINDOW = 100
"""How many matches are ranked, as in Rescorer.java."""
NARROW_PAST = 1000

Occur = Literal["allowed", "expected", "required", "prohibited"]
"""`expected` is a plain word under `"Match": "all"`: required, unless it is a stop word."""
Mode = Literal["word", "exact", "option", "part", "prefix", "fuzzy"]


class JavaMessage(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """Java reads a missing key as null, zero or false, so no other default may be used."""


class Clause(JavaMessage):
    """One word, quotation, prefix or near spelling of a phrase."""

    text: str
    occur: Occur
    mode: Mode
    weight: float
    """How often the phrase holds it."""
    wholes: list[str]
    """The whole values that it matches in a field whose filter is None."""
    synonyms: dict[str, list[str]]
    """By the name of the table in which they hold."""
    field: str | None = None
    keep: bool = False
    """Counts in full even if it is a stop word."""
    rarity: float = 0
    """Given where the searched index holds only a few of the records that decide it."""
    punctuated: list[str] | None = None
    """What was typed, such as Wi-Fi, if it had punctuation. It is also matched without."""
    number: float | None = None
    """What it matches in a numeric field."""
    instead_of: int | None = None
    """The clause that it is an alternative to, and ranks below. Such clauses come last."""
    spellings: list[str] | None = None
    """Further texts that it matches."""


class SearchedField(JavaMessage):
    """A text field that a search looks in, and the form of it that is matched."""

    name: str
    form: TextFilter
    weight: float
    top: bool = False
    by_name_only: bool = False
    sids: list[str] | None = None
    numeric: bool = False
    """A Number field, which only a clause's `number` matches."""
    derived: bool = False
    """Its words are not stored as they are indexed, so no spelling can be read from it."""


class Filter(JavaMessage):
    """A test of one field, or of its `parts` together."""

    test: Literal[
        "all", "any", "none", "keyword", "text", "domain", "pattern", "has_text", "range", "newer",
        "unindexed", "ids", "readers",
    ]  # fmt: skip
    field: str | None = None
    values: list[str] | None = None
    """For `pattern`, one of Lucene's regular expressions, in ASCII, for the whole value.

    For `readers`, a digest, and then a person's principals with tabs between. Its `field`, if any,
    holds a record's groups.
    """
    ranges: list[float] | None = None
    """Pairs of inclusive bounds; for `newer`, one version."""
    parts: list["Filter"] | None = None
    entry: str | None = None
    """Marks the request's entry for this field, which the field's independent facet leaves out."""

    @property
    def negates(self) -> bool:
        """Whether a record can pass for lack of a term."""
        return self.test == "none" or any(part.negates for part in self.parts or ())

    @property
    def tests_groups(self) -> bool:
        """Whether a person can pass because a record seems to have no groups."""
        is_own = self.test == "readers" and self.field is not None
        return is_own or any(part.tests_groups for part in self.parts or ())


class Boost(JavaMessage):
    """Multiplies the score of the records that a filter selects."""

    filter: Filter
    factor: float


class SourcePlan(JavaMessage):
    """What a search does in one index."""

    fields: list[SearchedField]
    filter: Filter | None = None
    guard: Filter | None = None
    """Records that fail it do not exist for this search, not even as words to suggest."""
    rank: str | None = None
    date: str | None = None
    title: str | None = None
    body: str | None = None
    """The two fields in which passages are located."""
    headings: str | None = None
    """Set if the body has sections: the field that their names are searched as."""
    marked: list[str] | None = None
    """The fields in which words are located for `Shown`, in the order in which they are shown."""
    table: str | None = None
    rank_scale: float | Literal["log"] | None = None
    pins: list[str] | None = None
    """The ids of records that match without the words, and come first."""
    boosts: list[Boost] | None = None
    identifying: "list[DocValuesField] | None" = None
    """Under `fold`, the fields in which copies at unrelated addresses must agree."""
    recipe: str | None = None
    """Under `meaning`, what its vectors must have been made by, if they are to be compared."""
    chunks: int | None = None
    """The place of their index among the snapshots."""
    hybrid: bool = False
    """Whether they can make a record match, and choose its passage."""
    near_chunks: dict[int, list[tuple[int, int]]] | None = None
    """Where the vectors lie in OpenSearch: by version, the chunks to show, the nearest first."""


class DocValuesField(JavaMessage):
    """A field to sort by, to collapse by or to count."""

    field: str
    numeric: bool
    descending: bool = False
    keyword: bool = False
    """Its values compare exactly."""


class FacetPlan(JavaMessage):
    """Counts a field's values, or with `bounds` the ranges before, between and after them."""

    column: DocValuesField
    bounds: list[float] | None = None
    independent: bool = False


class Page(JavaMessage):
    """The matches to return, and the built-in rankers that give them points."""

    start: int
    end: int
    shares: dict[str, float]
    half_life: float = 0
    """Freshness's, in milliseconds."""
    reorder: bool = False
    """By those points; otherwise they stay in the first pass's order."""
    explain: bool = False
    popularity: float = 0
    freshness: float = 0
    """The first pass multiplies a score by e to the power of each, times that ranker's value."""
    passages: int = 0
    """How many to locate in each body beside the best, and of what length."""
    passage_length: int = 0


class Spelling(JavaMessage):
    """The phrase as it was typed. With nothing more set, it asks for `DidYouMean`."""

    phrase: str
    starts: list[int]
    """Where each clause of the plan's `sequence` stands in it."""
    typos: bool = False
    prefix: bool = False
    """With either of these, the answer may be `rewrites` in place of matches."""
    completions: int = 0
    """Asks only for so many ways to finish the last word."""
    known: list[int] | None = None
    """Where only a sample of the records is searched, the clauses that are known to be common."""


class Meaning(JavaMessage):
    """The phrase for the Semantic ranker. Nearness is a cosine, scaled so that `baseline` is 0."""

    vector: bytes
    baseline: float
    floor: float
    """The least nearness at which a record matches."""
    names: list[int]
    """The clauses that a record must hold to be an exact match: the codes, or all of a few."""
    has_codes: bool


class Plan(JavaMessage, kw_only=True):
    """Without clauses, it lists what the filters select."""

    sources: list[SourcePlan]
    clauses: list[Clause]
    sequence: list[int]
    """The clauses that can match, in the order in which they were typed."""
    wholes: list[str]
    count: int
    """How many matches the first pass keeps."""
    page: Page
    facets: list[FacetPlan]
    sort: list[DocValuesField]
    seconds: float
    collapse: DocValuesField | None = None
    fold: bool = False
    exact_total: bool = False
    spelling: Spelling | None = None
    meaning: Meaning | None = None
    raw: bool = False
    """Returns all that were kept with their signals, to be ranked among another engine's."""

    @classmethod
    def unranked(
        cls, sources: list[SourcePlan], clauses: list[Clause], count: int, seconds: float
    ) -> "Plan":
        """For the first `count` matches and their passages."""
        return cls(
            sources=sources,
            clauses=clauses,
            sequence=[],
            wholes=[],
            count=count,
            page=Page(0, count, {}),
            facets=[],
            sort=[],
            seconds=seconds,
        )
