"""What OpenSearch indexes of a record, as `layout` names it."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import msgspec

from conf.pages import HEADINGS
from engine.lucene import jvm
from engine.model.changes import Change, TextField
from engine.model.copies import identifying_fields
from engine.model.schema import TableSchema
from engine.model.sections import Outline
from engine.opensearch import layout, readers
from engine.opensearch.connection import Json

_CACHED_CHARACTERS = 64
_LARGEST = 2**63 - 1


class _Batch(msgspec.Struct):
    """What ClusterDocument.java takes."""

    changes: Sequence[Change]
    identities: list[int]
    """For each, stands for its values in the fields in which copies must agree."""
    fields: dict[str, str]
    sids: dict[str, str]
    dense: list[str]


def indexed_fields(changes: Sequence[Change], schema: TableSchema) -> list[tuple[Json, bytes]]:
    """For each record, some fields, and the analysed ones as further members of a JSON object."""
    plain = list(map(_plain_fields, changes))
    groups = [layout.names(it).group for it in identifying_fields(schema) if it != schema.body]
    identities = [_hash(repr([(it, each[it]) for it in groups if it in each])) for each in plain]
    texts = [text for change in changes for text in change.texts or ()]
    searched = {HEADINGS, *(text.name for text in texts)}
    sids = {value.sid for text in texts for value in text.values}
    batch = _Batch(
        changes,
        identities,
        {name: layout.names(name).words.removesuffix("words") for name in searched},
        {sid: layout.sid_prefix(sid) for sid in sids if sid is not None},
        layout.dense_fields(schema),
    )
    return list(zip(plain, jvm.document_members(batch), strict=True))


def _plain_fields(change: Change) -> Json:
    fields: Json = {"language": change.language, "unindexed": change.unindexed}
    if change.acls or change.readers is not None:
        fields[layout.READERS] = readers.terms_of(change)
    for numbers in change.numbers or ():
        its = layout.names(numbers.name)
        # Adding 0 turns -0.0, which a range from 0 would miss, into 0.0.
        fields[its.numbers] = values = [value + 0.0 for value in numbers.values]
        fields[its.group] = _hash(repr(min(values)))
    size = 0
    for text in change.texts or ():
        size += _add_text(text, fields)
        if isinstance(outline := change.outline, Outline) and outline.field == text.name:
            fields[layout.LISTED] = outline.listed_share(len(text.values[0].text))
    fields[layout.SIZE] = size
    return fields


def _add_text(text: TextField, fields: Json) -> int:
    """Returns its length."""
    its, size = layout.names(text.name), 0
    wholes: list[str] = []
    labels: dict[str, tuple[str, int]] = {}
    for value in text.values:
        size += len(value.text)
        forms = _cached_forms if len(value.text) <= _CACHED_CHARACTERS else _forms
        whole, compared, label, group = forms(value.text, text.keyword)
        wholes += [whole] if value.sid is None else [whole, layout.sid_prefix(value.sid) + whole]
        labels.setdefault(compared, (label, group))  # what a filter takes alike counts once
    fields[its.none] = wholes
    fields[its.labels] = [label for label, _ in labels.values()]
    if text.keyword:
        fields[its.keyword] = list(labels)
    if labels and (group := min(labels.values())[1]):
        fields[its.group] = group
    return size


def _forms(value: str, is_keyword: bool) -> tuple[str, str, str, int]:
    """As a whole value, as a filter compares it, as a label, and as a group. 0 is no group."""
    whole, label = layout.whole_value(value), layout.label(value, is_keyword=is_keyword)
    kept = label.partition("\0")[2]
    grouped = kept if is_keyword else layout.none_term(kept)
    compared = layout.exact_term(value) if is_keyword else whole
    return whole, compared, label, _hash(grouped) if grouped else 0


_cached_forms = lru_cache(maxsize=4096)(_forms)


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) & _LARGEST or 1
