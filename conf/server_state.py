"""The tables that hold tenants, keys, the console's edits and the search counts."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from conf.settings import Settings
from conf.sql.driver import Schema
from conf.sql.session import Session

# One script for each format version. Times are seconds since 1970.
_MIGRATIONS = [
    """
    CREATE TABLE tenants (name TEXT PRIMARY KEY);
    INSERT INTO tenants VALUES ('default');
    CREATE TABLE keys (
        id TEXT PRIMARY KEY,
        hash BLOB UNIQUE,                 -- SHA-256; NULL once the key is revoked
        info BLOB NOT NULL                -- findwell.KeyInfo as JSON
    );
    -- PostgreSQL: ALTER TABLE keys ADD rowid IDENTITY;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    INSERT INTO facts VALUES ('edits', '{}'), ('cookie_secret', randomblob(32));
    CREATE TABLE searches (
        tenant TEXT NOT NULL,
        phrase TEXT NOT NULL,
        count INTEGER NOT NULL,
        total INTEGER NOT NULL,           -- the hits of its latest search
        last_at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (tenant, phrase)
    ) WITHOUT ROWID;
    """
]
# The file holds passwords. Without a write-ahead log, it holds everything between transactions.
SCHEMA = Schema("server", _MIGRATIONS, "PRAGMA secure_delete = ON", file_mode=0o600)


@contextmanager
def server_state(settings: Settings) -> Iterator[Session]:
    """A connection for one transaction."""
    with Session(settings, SCHEMA) as state, state.transaction():
        yield state


def read_fact(state: Session, name: str) -> bytes:
    """Empty if it was never written."""
    value = state.value("SELECT value FROM facts WHERE name = ?", name) or b""
    return value.encode() if isinstance(value, str) else value


def write_fact(state: Session, name: str, value: bytes) -> None:
    query = (
        "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
    )
    state.run(query, name, value)


def mark_changed(state: Session) -> None:
    """Tells the other servers to read keys, tenants and edits again."""
    write_fact(state, "revision", secrets.token_bytes(16))


def mark_served(settings: Settings, is_served: bool = True) -> None:
    with server_state(settings) as state:
        write_fact(state, "served", b"1" * is_served)


def was_served(settings: Settings) -> bool:
    """Whether a server has run on it, whose changes `findwell migrate` must not undo."""
    with Session(settings, SCHEMA) as state:
        return bool(read_fact(state, "served"))


def revision(settings: Settings) -> bytes:
    """Differs after each `mark_changed`."""
    with Session(settings, SCHEMA) as state:
        return read_fact(state, "revision")
