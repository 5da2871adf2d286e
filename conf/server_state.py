"""The file that holds tenants, keys, the console's edits and the search counts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from conf.settings import SettingsError

FILE_NAME = "server.sqlite"
_LOCK_SECONDS = 30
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


@contextmanager
def server_state(data: Path) -> Iterator[sqlite3.Connection]:
    """A connection for one transaction. Between transactions the one file holds everything."""
    path = data / FILE_NAME
    try:
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA secure_delete = ON")  # it holds passwords
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                _migrate(connection, path)
                yield connection
    except (sqlite3.DatabaseError, OSError) as error:
        raise SettingsError(f"Cannot use {path}: {error}.") from error


def read_fact(connection: sqlite3.Connection, name: str) -> bytes:
    query = "SELECT CAST(value AS BLOB) FROM facts WHERE name = ?"
    return bytes(connection.execute(query, [name]).fetchone()[0])


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version > len(_MIGRATIONS):
        raise SettingsError(
            f"{path} has format {version}, and this release reads up to {len(_MIGRATIONS)}. "
            "Upgrade Findwell."
        )
    for number, script in enumerate(_MIGRATIONS[version:], version + 1):
        for statement in script.split(";\n"):  # executescript would end the transaction
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
