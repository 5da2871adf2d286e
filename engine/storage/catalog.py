"""The list of each tenant's tables."""

import secrets
from collections.abc import Iterator

import msgspec

from engine.storage.database import Batch, Database
from findwell import Table

_PREFIX = b"c"


class Entry(msgspec.Struct, frozen=True):
    tenant: str
    name: str
    declaration: Table
    key: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    """Names the table's keys and index folder, and is never used again, unlike its name."""
    held: frozenset[str] = frozenset()
    """The fields that a record has ever had a value for."""
    layout: int = 0
    """Rises with each declaration that the index must be rebuilt for."""

    def saved(self) -> Batch:
        return {_PREFIX + bytes.fromhex(self.key): msgspec.json.encode(self)}

    def reloaded(self, database: Database) -> "Entry":
        [stored] = database.get(list(self.saved()))
        return msgspec.json.decode(stored, type=Entry) if stored else self

    def removed(self) -> Batch:
        return dict.fromkeys(self.saved())


def entries(database: Database) -> Iterator[Entry]:
    for _, stored in database.scan(_PREFIX):
        yield msgspec.json.decode(stored, type=Entry)
