"""Checks a record against its schema, and shapes it for the index (see Change.java)."""

from typing import Any

import msgspec

from conf.pages import COPIED_READERS, GROUPS, HEADINGS
from conf.settings import Limits
from conf.validation import shown
from engine.model.analysis import language_code
from engine.model.copies import Origin, address_field, origin_of
from engine.model.fields import FieldValue, field_values
from engine.model.readable import entries, readable_values
from engine.model.readers import check_readers, readers_of
from engine.model.schema import (
    SchemaField,
    TableSchema,
    check_field_count,
    check_field_name,
    inferred_field,
)
from engine.model.sections import Outline, outline_of
from engine.model.values import FieldKind, fits_64_bits, infer_type, to_number
from findwell import Field, FindwellError, Record
from runtime.access_lists import EVERYONE, LIST_PREFIX, SIGNED_IN

_TEXT = FieldKind.TEXT  # looking a member up is slow, and this one is needed for each value


class TextValue(msgspec.Struct, omit_defaults=True, gc=False):
    """One value of a text field, at its offset among the texts of its root."""

    text: str
    offset: int = 0
    sid: str | None = None


class TextField(msgspec.Struct, gc=False):
    """A text field of one record, for the index."""

    name: str
    keyword: bool
    values: list[TextValue]


class NumberField(msgspec.Struct, gc=False):
    """A number, date or boolean field of one record, for the index."""

    name: str
    values: set[float]


class Change(msgspec.Struct, omit_defaults=True, gc=False):
    """Version 0 deletes the record; without `texts`, only its `numbers` change."""

    id: str
    version: int = 0
    language: str | None = None
    unindexed: bool = False
    texts: list[TextField] | None = None
    numbers: list[NumberField] | None = None
    origin: Origin | None = None
    outline: Outline | msgspec.Raw | None = None
    """Raw where it was stored as JSON."""
    readers: list[str] | None = None
    """The principals of which a person must be one."""
    acls: list[str] | None = None
    """The entries of each access list that a person must pass."""


def admit(
    record: Record, values: list[FieldValue], schema: TableSchema, limits: Limits
) -> TableSchema:
    """Refuse a value of the wrong type. Returns the schema with any fields that are new."""
    check_value_count(values, limits)
    check_readers(record, schema)
    added: dict[str, Field] = {}
    for item in values:
        if item.field not in schema.columns and item.field not in added:
            check_field_name(item.field, item.field)
            added[item.field] = inferred_field(item.field, infer_type(item.value))
            check_field_count(len(schema.columns) + len(added), limits.table_fields)
    if added:
        _check_not_objects(added, [*schema.columns, *added], record)
        schema = schema.with_fields(_widened(added, values))
    for item in values:
        column = schema.columns[item.field]
        if column.kind is _TEXT:
            if not isinstance(item.value, str):
                raise _wrong_type(item, column)
        elif to_number(column.kind, item.value) is None:
            raise _wrong_type(item, column)
    return schema


def check_value_count(values: list[FieldValue], limits: Limits) -> None:
    if len(values) > limits.record_values:
        limit = f"{limits.record_values:,} values (the setting limits.record_values)"
        raise FindwellError("record_too_large", f"A record may hold {limit}. Split it.", status=413)


def _check_not_objects(added: dict[str, Field], known: list[str], record: Record) -> None:
    """A field named like an object would turn that object's keys into sub-ids."""
    for name in known:
        parent = name
        while name not in record and (parent := parent.rpartition(".")[0]):
            if parent in added:
                message = f"The field {parent} takes an object, since the table has {name}."
                raise FindwellError("wrong_type", f"{message} Send one, or null.", parent)


def _widened(added: dict[str, Field], values: list[FieldValue]) -> list[Field]:
    """A new field whose first value is a date is text if another of its values is."""
    for item in values:
        is_date = item.field in added and added[item.field].type == "Date"
        if is_date and infer_type(item.value) == "String":
            added[item.field] = inferred_field(item.field, "String")
    return list(added.values())


def _wrong_type(item: FieldValue, column: SchemaField) -> FindwellError:
    fix = f"It is a {column.field.type} and takes {column.kind.value}."
    if type(item.value) is int and not fits_64_bits(item.value):
        fix = "Send a whole number of more than 64 bits as text."
    message = f"The field {item.field} cannot be {shown(item.value)}. {fix}"
    return FindwellError("wrong_type", message, item.field)


def replacement(id: str, version: int, values: list[FieldValue], schema: TableSchema) -> Change:
    """A value that an altered declaration no longer fits is left out, and the record reported."""
    texts: dict[str, TextField] = {}
    numbers: dict[str, set[float]] = {}
    language = None
    unindexed = False
    columns, language_field = schema.columns, schema.declaration.language_field
    separators = schema.separators
    for item in readable_values(values, schema):
        name, value = item.field, item.value
        column = columns.get(name)
        if name == language_field and isinstance(value, str):
            language = language or language_code(value)
        if column and not column.field.index:
            continue
        if column and column.kind is _TEXT and isinstance(value, str):
            if name not in texts:
                texts[name] = TextField(name, column.is_keyword, [])
            if name in separators:
                each = entries(value, separators[name])
                texts[name].values += [TextValue(it, item.offset + at, item.sid) for it, at in each]
            else:
                texts[name].values.append(TextValue(value, item.offset, item.sid))
        elif not column or column.kind is _TEXT or not _add_number(numbers, column, value):
            unindexed = True
    return Change(
        id,
        version,
        language or schema.language,
        unindexed,
        list(texts.values()),
        [NumberField(name, each) for name, each in numbers.items()],
        origin=_origin(id, texts, schema),
        outline=_outline(id, texts, values, schema),
    )


def with_readers(change: Change, record: Record, schema: TableSchema) -> Change:
    """Apart from `replacement`, since an empty list has no value and yet closes its record."""
    if (readers := readers_of(record, schema)) is not None:
        names = [it for it in readers if not it.startswith(LIST_PREFIX)]
        if schema.readers == COPIED_READERS and record.get(GROUPS):
            # Only some may reach the file, and nothing holds a search key to its seed's groups.
            names = [SIGNED_IN if it == EVERYONE else it for it in names]
        change.acls = [it.partition("\t")[2] for it in readers if it.startswith(LIST_PREFIX)]
        change.readers = names if names or not change.acls else None
    return change


def _origin(id: str, texts: dict[str, TextField], schema: TableSchema) -> Origin | None:
    if schema.body is None or schema.body not in texts:
        return None
    address = texts.get(address_field(schema) or "")
    return origin_of(schema.body, id, address.values[0].text if address else None)


def _outline(
    id: str, texts: dict[str, TextField], values: list[FieldValue], schema: TableSchema
) -> Outline | None:
    if not schema.divided or not (body := texts.get(schema.divided)):
        return None
    entries = [item.value for item in values if item.field == HEADINGS]
    [first, *others] = body.values
    if not entries or others or first.offset:
        return None
    title = next((str(item.value) for item in values if item.field == schema.title), "")
    return outline_of(body.name, first.text, title, id, entries)


def renumbering(
    id: str, version: int, record: Record, names: set[str], schema: TableSchema
) -> Change:
    """New values for fields that are not text, which leaves the record's words in place."""
    numbers: dict[str, set[float]] = {name: set() for name in names}
    for item in field_values({name: record.get(name) for name in names}, schema.columns):
        _add_number(numbers, schema.columns[item.field], item.value)
    return Change(id, version, numbers=[NumberField(name, each) for name, each in numbers.items()])


def _add_number(numbers: dict[str, set[float]], column: SchemaField, value: Any) -> bool:
    number = to_number(column.kind, value)
    if number is not None:
        numbers.setdefault(column.field.name, set()).add(number)
    return number is not None
