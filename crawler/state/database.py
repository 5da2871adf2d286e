"""The connection to the crawl state, and its migrations."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any, Self

from conf.data_folder import DataFolder
from conf.settings import Settings, SettingsError

Row = sqlite3.Row
FILE_NAME = "crawl.sqlite"
_LOCK_SECONDS = 120


class Database:
    """One connection, for one thread. Statements outside `transaction` commit at once."""

    def __init__(self, settings: Settings) -> None:
        folder = DataFolder(settings.data)
        self._path = folder.path / FILE_NAME
        # Switching a new file to WAL fails, instead of waiting, if two processes try at once.
        lock = folder.lock("crawl-schema", wait=True)
        assert lock
        with lock, self._explaining():
            self._connection = sqlite3.connect(self._path, _LOCK_SECONDS, isolation_level=None)
            self._connection.row_factory = Row
            self._migrate()
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the one write lock from its start, so what it reads stays true."""
        with self._explaining(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def run(self, sql: str, *values: object) -> int:
        """Returns how many rows it changed."""
        return self._connection.execute(sql, values).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[Row]:
        return self._connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        row = self.row(sql, *values)
        return row[0] if row else None

    def stream(self, sql: str, *values: object) -> Iterator[tuple[Any, ...]]:
        """Plain tuples, for results too large to hold. Write through another connection."""
        cursor = self._connection.cursor()
        cursor.row_factory = None
        return cursor.execute(sql, values)

    def update(self, table: str, id: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE {table} SET {assignments} WHERE id = ?", *columns.values(), id)

    def _migrate(self) -> None:
        files = resources.files("crawler.state").joinpath("migrations").iterdir()
        scripts = sorted(files, key=lambda file: file.name)
        version = self.value("PRAGMA user_version")
        if version > len(scripts):
            raise SettingsError(
                f"{self._path} has format {version}, and this release reads up to {len(scripts)}. "
                "Upgrade Findwell."
            )
        for number, script in enumerate(scripts[version:], version + 1):
            steps = script.read_text(encoding="utf-8")
            self._connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {number}; COMMIT")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """A full disk or a damaged file is for the operator to mend, not a fault to trace."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise SettingsError(f"Cannot use the crawl state {self._path}: {error}.") from error


def marks(values: Sequence[object]) -> str:
    """The placeholders of an IN list."""
    return f"({', '.join('?' * len(values)) or 'NULL'})"
