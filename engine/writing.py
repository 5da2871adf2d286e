"""Turns a run of writes to one table into one RocksDB batch and the matching index changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from conf.decoding import shown
from conf.settings import Limits
from engine import changes, values
from engine.changes import Change
from engine.leaves import Leaf, leaves, merge
from engine.schema import Schema
from engine.storage import packing
from engine.storage.database import Batch
from engine.storage.packing import Head
from engine.storage.records import LogEntry, Pointer, State, TableRecords
from engine.values import Kind
from findwell import FindwellError, Record

Action = Literal["put", "patch", "delete"]
Outcome = int | FindwellError
"""The record's new stamp, or why nothing changed."""


@dataclass(slots=True)
class Write:
    action: Action
    id: str
    stamp: int | None = None
    fields: Record = field(default_factory=dict)
    size: int = 0
    """In bytes as it was sent, which decides how many writes share a batch."""
    only_stamp: int | None = None
    """Set when the write was decided on by looking at the record, and holds only for that state."""

    @classmethod
    def of(cls, action: Action, id: object, record: Record, size: int, key: str = "Id") -> "Write":
        """Takes `Id` and `Stamp` out of the record."""
        checked = values.record_id(id, key)
        inner = record.pop("Id", None)
        if inner is not None and values.record_id(inner) != checked:
            message = f"The record's Id is {shown(inner)}, but it is written as {shown(checked)}."
            raise FindwellError("bad_id", f"{message} Remove or rename that field.", "Id")
        return cls(action, checked, values.stamp(record.pop("Stamp", None)), record, size)


@dataclass(slots=True)
class _Draft:
    """A record as the writes so far leave it."""

    stored: Pointer | None
    stamp: int | None
    exists: bool
    changed: bool = False
    record: Record | None = None
    values: list[Leaf] | None = None
    """Set once the record needs a new version."""
    head: Head | None = None
    numbers: set[str] | None = None
    """The fields changed so far, while none of them is text."""


def unknown_record(id: str) -> FindwellError:
    return FindwellError("unknown_record", f"There is no record {shown(id)}.", status=404)


class Transaction:
    """Call it with the table's write lock held."""

    def __init__(
        self, records: TableRecords, schema: Schema, limits: Limits, writes: Sequence[Write]
    ) -> None:
        self.schema = schema
        self.held: set[str] = set()
        self.batch: Batch = {}
        self.changes: list[Change] = []
        self.state = State(records.state.sequence, records.state.count)
        self._records = records
        self._limits = limits
        ids = list(dict.fromkeys(write.id for write in writes))
        self._drafts = {
            id: _Draft(stored, stored.stamp if stored else None, bool(stored and stored.version))
            for id, stored in zip(ids, records.pointers(ids), strict=True)
        }
        self.outcomes = [self._try(write) for write in writes]
        self._finish()

    def _try(self, write: Write) -> Outcome:
        draft = self._drafts[write.id]
        try:
            self._check(write, draft)
            if write.action == "put":
                self._replace(draft, write.fields, self._admit(write.fields))
            elif write.action == "patch":
                self._patch(draft, write.fields)
            elif not draft.exists and write.stamp is None:
                raise unknown_record(write.id)
        except FindwellError as refusal:
            return refusal
        draft.exists = write.action != "delete"
        draft.changed = True
        draft.stamp = (draft.stamp or 0) + 1 if write.stamp is None else write.stamp
        return draft.stamp

    def _check(self, write: Write, draft: _Draft) -> None:
        if write.stamp is not None and draft.stamp is not None and write.stamp <= draft.stamp:
            message = f"Stamp {write.stamp} is not above the stored {draft.stamp}."
            raise FindwellError("stale", f"{message} Nothing was changed.", "Stamp", 409)
        if write.only_stamp is not None and write.only_stamp != draft.stamp:
            raise FindwellError("stale", "The record has changed meanwhile.", status=409)
        if write.action == "patch" and not draft.exists:
            raise unknown_record(write.id)

    def _admit(self, fields: Record) -> list[Leaf]:
        found = leaves(fields, self.schema.columns)
        self.schema = changes.admit(fields, found, self.schema, self._limits)
        self.held.update(leaf.field for leaf in found)
        return found

    def _replace(self, draft: _Draft, record: Record, found: list[Leaf]) -> None:
        draft.record, draft.values, draft.numbers = record, found, None

    def _patch(self, draft: _Draft, patch: Record) -> None:
        if draft.record is None:
            assert draft.stored
            [draft.head] = self._records.heads([draft.stored.version])
            assert draft.head
            draft.record, draft.numbers = draft.head.record(), set()
        record = draft.record
        if draft.numbers is not None:
            assert draft.stored and draft.head
            if all(self._holds_only_numbers(record, key) for key in patch):
                self._admit(patch)
                draft.record = merge(record, patch, self.schema.columns)
                draft.numbers.update(patch)
                return
            record = self._records.with_texts(draft.stored.version, draft.head, record)
        merged = merge(record, patch, self.schema.columns)
        self._check_size(merged)
        changes.check_value_count(leaves(merged, self.schema.columns), self._limits)
        self._admit(patch)
        self._replace(draft, merged, leaves(merged, self.schema.columns))

    def _holds_only_numbers(self, record: Record, key: str) -> bool:
        """Whether changing this key moves no text's offset and mends no unindexed value."""
        column = self.schema.columns.get(key)
        if not column or column.kind is Kind.TEXT or not column.field.index:
            return False
        if any("." in other for other in (key, *record)):
            return False
        old = leaves({key: record.get(key)}, self.schema.columns)
        return all(values.to_number(column.kind, leaf.value) is not None for leaf in old)

    def _check_size(self, record: Record) -> None:
        try:
            size = len(packing.encode(record))
        except OverflowError:
            return  # a number that `_admit` refuses by name
        if size > self._limits.record_mb * 2**20:
            raise record_too_large(self._limits)

    def _finish(self) -> None:
        entry = LogEntry([], [])
        for id, draft in self._drafts.items():
            if draft.changed:
                self.state.sequence += 1
                old = draft.stored.version if draft.stored else 0
                version = self._store(id, draft, old)
                self.state.count += bool(version) - bool(old)
                self.batch[self._records.id_key(id)] = packing.encode((version, draft.stamp))
                entry.ids.append(id)
                if old and old != version:
                    entry.obsolete.append(old)
        if entry.ids:
            self.batch[self._records.log_key(self.state.sequence)] = packing.encode(entry)
            self.batch[self._records.state_key] = packing.encode(self.state)

    def _store(self, id: str, draft: _Draft, old_version: int) -> int:
        """Returns the version that the id now points to."""
        if not draft.exists:
            self.changes.append(Change(id))
            return 0
        assert draft.record is not None and draft.stamp is not None
        if draft.values is not None:
            version = self.state.sequence
            self._records.add(self.batch, version, id, draft.stamp, draft.record, draft.values)
            self.changes.append(changes.replacement(id, version, draft.values, self.schema))
            return version
        assert draft.head and draft.numbers is not None
        head = packing.encode_head(id, draft.stamp, draft.head.pieces, draft.record)
        self.batch[self._records.head_key(old_version)] = head
        if draft.numbers:
            change = changes.renumbering(id, old_version, draft.record, draft.numbers, self.schema)
            self.changes.append(change)
        return old_version


def record_too_large(limits: Limits) -> FindwellError:
    message = f"A record may hold {limits.record_mb} MB (the setting limits.record_mb). Split it."
    return FindwellError("record_too_large", message, status=413)
