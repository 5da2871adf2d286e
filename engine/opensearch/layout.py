"""How a record lies in an OpenSearch index.

Text is analysed here, by the built-in engine's code (ClusterDocument.java), and OpenSearch only
splits the result. So both engines match the same words, in every language. In a `words` field a
Title term starts with `t`, a stem with `s` and a catenated term with `c`. A `sid_words` field holds
them again behind their value's sub-id. Fields that start with `f_` are left out of `_source`.
"""

import hashlib
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from conf.backends import EngineSettings
from conf.pages import HEADINGS
from engine.model.analysis import ANALYSIS_FORMAT
from engine.model.schema import TableSchema
from engine.model.values import FieldKind, digest
from engine.opensearch.connection import Json

FORMAT = ANALYSIS_FORMAT + 1
"""Add to it with any change to the terms. Records are then indexed again where they lie."""
INDEX_FORMAT = 2
"""Add to it with a change that an index cannot take. Each table then moves to a new one."""
START = "^"
"""The first term of each `words` field, from which `Location` measures."""
TOP_WORDS = 20
"""As in SignalReader.java."""
READERS = "f_readers"
FINGERPRINT, SIZE = "f_fingerprint", "f_size"
NAMES, LISTED = "f_names", "f_listed"
"""What the names of a record's sections are worth, and the share of its text that is listings."""
VECTORS, VECTOR_COUNT, CHUNKS = "f_vectors", "f_vector_count", "f_chunks"
"""The vectors that the Semantic ranker reads, how many there are in all, and all for k-NN."""
MOST_CHUNKS = 10_000
"""OpenSearch's default for `index.mapping.nested_objects.limit`."""

_NONE_CHARACTERS = 1024
_PLAIN_TERM_BYTES = 256
_BYTES_BEFORE_HASH = 64
_SORT_CHARACTERS = 32
_LABEL_CHARACTERS = 256
_KEYWORD_LABEL_CHARACTERS = 4096
_NOT_SORTED_BY = dict.fromkeys([0, *range(0x300, 0x370)])
# Java's, which leaves no-break spaces out.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))).translate(
    dict.fromkeys([0x85, 0xA0, 0x2007, 0x202F])
)
_WORDS = {
    "type": "text",
    "analyzer": "outlined",
    # Puts the first word where an interval from START scores as the Location ranker asks.
    "position_increment_gap": TOP_WORDS - 2,
}
_SECTION_NAMES = _WORDS | {"similarity": "flat"}
"""A name counts no less on a page that defines many."""
_TERMS = {"type": "keyword", "doc_values": False}
_LABELS = {"type": "keyword", "index": False}
_NUMBER = {"type": "long", "index": False}
_BYTES = {"type": "binary", "doc_values": True}
_UNREAD = {"type": "object", "enabled": False}
_OWN_FIELDS = {
    "id": {"type": "keyword"},
    "stamp": _NUMBER,
    "live": {"type": "boolean"},
    "written": {"type": "long"},
    "layout": {"type": "long"},
    "language": {"type": "keyword"},
    "unindexed": {"type": "boolean"},
    "hashes": {"type": "keyword"},
    "embedded": {"type": "keyword"},
    **dict.fromkeys(["token", "record", "outside", "outline", "chunks"], _UNREAD),
    READERS: _TERMS,
    FINGERPRINT: _BYTES,
    SIZE: _NUMBER,
    NAMES: {"type": "text", "analyzer": "counted", "index_options": "freqs", "similarity": "flat"},
    LISTED: {"type": "float", "index": False},
    VECTORS: _BYTES,
    VECTOR_COUNT: _NUMBER,
}


class FieldNames(NamedTuple):
    """The fields of OpenSearch for one of a table's, whose own name may be any text."""

    words: str
    sid_words: str
    none: str
    keyword: str
    labels: str
    numbers: str
    group: str
    """Stands for its lowest value, since `collapse` takes only one."""


@lru_cache(maxsize=4096)
def names(field: str) -> FieldNames:
    key = hashlib.sha256(field.encode()).hexdigest()[:16]
    return FieldNames(*(f"f_{key}_{form}" for form in FieldNames._fields))


@lru_cache(maxsize=4096)
def sid_prefix(sid: str) -> str:
    return "#" + digest(sid, 6)


def exact_term(value: str) -> str:
    encoded = value.encode()
    if len(encoded) <= _PLAIN_TERM_BYTES:
        return value
    return encoded[:_BYTES_BEFORE_HASH].decode(errors="ignore") + digest(value)


def none_term(value: str) -> str:
    start = value.strip(_SPACES)[:_NONE_CHARACTERS]
    return exact_term(unicodedata.normalize("NFC", start).lower())


def whole_value(value: str) -> str:
    """A term of a `none` field. Like one of a `words` field, it starts with what it is."""
    return f"={none_term(value)}"


def label(value: str, *, is_keyword: bool) -> str:
    """A folded start to sort by, NUL, the value."""
    order = unicodedata.normalize("NFD", value[:_SORT_CHARACTERS]).translate(_NOT_SORTED_BY)
    kept = value[: _KEYWORD_LABEL_CHARACTERS if is_keyword else _LABEL_CHARACTERS]
    return f"{order.lower()}\0{kept}"


def index_definition(
    settings: EngineSettings, alias: str, schema: TableSchema, dimensions: int
) -> Json:
    """With `dimensions`, it has a graph for vectors of so many, which takes the k-NN plug-in."""
    stacking = {"type": "pattern_capture", "patterns": ["([^|]+)"], "preserve_original": False}
    method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
    vector = {"type": "knn_vector", "dimension": dimensions, "data_type": "byte", "method": method}
    chunks = {CHUNKS: {"type": "nested", "properties": {"vector": vector}}}
    return {
        "aliases": {alias: {}},
        "settings": {
            **sizing(settings.shards, settings.replicas),
            **({"knn": True, "knn.derived_source.enabled": False} if dimensions else {}),
            "refresh_interval": "1s",
            "mapping.total_fields.limit": 1_000_000,
            "max_docvalue_fields_search": 100_000,  # each searched table may have its own date
            "max_regex_length": 100_000,
            # The average length counts a position's every term, and so must a record's.
            "similarity.default": {"type": "BM25", "discount_overlaps": False},
            "similarity.flat": {"type": "BM25", "b": 0},
            "analysis": {
                "tokenizer": {"positions": {"type": "whitespace", "max_token_length": 32_000}},
                "filter": {"stacking": stacking},
                "analyzer": {
                    "outlined": {"tokenizer": "positions", "filter": ["stacking"]},
                    "counted": {"tokenizer": "positions", "filter": ["delimited_term_freq"]},
                },
            },
        },
        "mappings": {
            "_meta": {"format": INDEX_FORMAT, "dimensions": dimensions},
            "dynamic": "strict",
            "_source": {"excludes": ["f_*"]},
            "properties": field_mappings(schema) | (chunks if dimensions else {}),
        },
    }


def dense_fields(schema: TableSchema) -> list[str]:
    """Those with many terms, which every document has, if only empty. That changes no score.

    If one document lacks a field, Lucene scans the others' norms for each term that it writes.
    """
    mapped = field_mappings(schema)
    fields = [names(schema.body or "").words]
    fields += [names(HEADINGS).words, NAMES] if schema.divided else []
    return [it for it in fields if it in mapped]


def sizing(shards: int, replicas: int) -> Json:
    return {"number_of_shards": shards, "auto_expand_replicas": f"0-{replicas}"}


def field_mappings(schema: TableSchema, index_format: int = INDEX_FORMAT) -> Json:
    is_first = index_format == 1  # it lacks the analyser `counted` and the similarity `flat`
    mappings = _OWN_FIELDS | ({NAMES: _UNREAD} if is_first else {})
    if schema.divided:
        mappings[names(HEADINGS).words] = _WORDS if is_first else _SECTION_NAMES
    for name, column in schema.columns.items():
        its = names(name)
        if column.field.index and column.kind is FieldKind.TEXT:
            mappings |= {its.words: _WORDS, its.sid_words: _WORDS, its.none: _TERMS}
            mappings |= {its.keyword: _TERMS, its.labels: _LABELS, its.group: _NUMBER}
        elif column.field.index:
            mappings |= {its.numbers: {"type": "double"}, its.group: _NUMBER}
    return mappings
