"""A schema as one SQLite file in the data folder."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NoReturn

from runtime.data_folder import DataFolder
from runtime.errors import StorageError
from runtime.sql.driver import LOCK_SECONDS, Row, Schema, Values

_TROUBLE = (sqlite3.DatabaseError, sqlite3.OperationalError)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class SqliteDriver:
    has_one_writer = True

    def __init__(self, folder: DataFolder, schema: Schema) -> None:
        self._folder, self._schema = folder, schema
        self._path = folder.path / schema.file_name
        # Switching a new file to WAL fails, instead of waiting, if two processes try at once.
        with self.lock(f"{schema.name}-schema", wait=True), self._explaining(is_opening=True):
            if not self._path.exists():
                self._path.touch(schema.file_mode)
            self._connection = sqlite3.connect(self._path, LOCK_SECONDS, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            self._migrate()
            self._connection.executescript(schema.pragmas)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self, keys: Collection[str] | None = None) -> Iterator[None]:
        with self._explaining(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def try_keys(self, keys: Collection[str]) -> bool:
        return True

    @contextmanager
    def lock(self, name: str, *, wait: bool, shared: bool = False) -> Iterator[bool]:
        with self._folder.lock(name, wait=wait, shared=shared) or nullcontext() as held:
            yield held is not None

    def make_durable(self) -> None:
        self._connection.execute("PRAGMA synchronous = FULL")

    def run(self, sql: str, values: Values) -> int:
        try:
            return self._connection.execute(sql, values).rowcount
        except sqlite3.DatabaseError as error:
            self._explain(error)

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self._explaining():
            self._connection.executemany(sql, rows)

    def rows(self, sql: str, values: Values) -> list[Row]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            self._explain(error)

    def stream(self, sql: str, values: Values) -> Iterator[tuple[Any, ...]]:
        cursor = self._connection.cursor()
        cursor.row_factory = None
        with self._explaining():
            cursor.execute(sql, values)
            while batch := cursor.fetchmany(1000):
                yield from batch

    @contextmanager
    def pause(self) -> Iterator[None]:
        with self.transaction():
            yield
            self._connection.rollback()  # a commit would wait for the snapshots to end

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._explaining(), self._connection:
            self._connection.execute("BEGIN")
            self.rows("SELECT COUNT(*) FROM sqlite_schema", ())  # it begins with the first read
            yield

    def tables(self) -> dict[str, list[str]]:
        own = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        columns = "SELECT name FROM pragma_table_info(?) ORDER BY cid"
        return {
            table: [name for (name,) in self.rows(columns, [table])]
            for (table,) in self.rows(own, ())
        }

    def refill(self, table: str, columns: Sequence[str], rows: Iterable[Values]) -> None:
        self.run(f"DELETE FROM {table}", ())
        places = ", ".join("?" * len(columns))
        self.run_many(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({places})", rows)

    def last_ids(self) -> dict[str, int]:
        if not self.rows("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'", ()):
            return {}
        return dict(self.stream("SELECT name, seq FROM sqlite_sequence", ()))

    def continue_ids(self, tables: Iterable[str], last_ids: Mapping[str, int]) -> None:
        remembering = "SELECT 1 FROM sqlite_schema WHERE name = ? AND sql GLOB '*AUTOINCREMENT*'"
        for table in tables:
            if self.rows(remembering, [table]):  # SQLite heeds the rows by itself
                self.run("DELETE FROM sqlite_sequence WHERE name = ?", [table])
                last = (table, last_ids.get(table, 0))
                self.run("INSERT INTO sqlite_sequence VALUES (?, ?)", last)

    def _migrate(self) -> None:
        version = self.rows("PRAGMA user_version", ())[0][0]
        for number, steps in self._schema.steps_from(version, self._path):
            self._connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {number}; COMMIT")

    @contextmanager
    def _explaining(self, *, is_opening: bool = False) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            self._explain(error, is_opening=is_opening)

    def _explain(self, error: Exception, *, is_opening: bool = False) -> NoReturn:
        """A full disk or a damaged file is for the operator to mend, not a fault to trace."""
        if not is_opening and type(error) not in _TROUBLE:
            raise error
        remedy = "Check that its disk has room, and that this user may write to it."
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            remedy = (
                "The file is damaged. Stop Findwell and restore a backup with `findwell restore`, "
                f"or move the file aside, {self._schema.loss}."
            )
        what = f"the {self._schema.name} state {self._path}"
        raise StorageError(f"Cannot use {what}: {error}. {remedy}") from error


class MemoryDriver(SqliteDriver):
    """A schema that lasts as long as this one connection, and has no locks."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._path = schema, Path(":memory:")
        self._connection = sqlite3.connect(self._path, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        self._migrate()


def copy_files(source: Path, target: Path, at_snapshot: Callable[[], object]) -> None:
    """Copies a folder's databases at one moment. Their writers wait only for `at_snapshot`."""

    def connect(stack: ExitStack, file: Path) -> sqlite3.Connection:
        connection = sqlite3.connect(file, LOCK_SECONDS, isolation_level=None)
        return stack.enter_context(closing(connection))

    files = sorted(source.glob("*.sqlite"))
    with ExitStack() as reading:
        readers = {file: connect(reading, file) for file in files}
        with ExitStack() as pausing:
            for file in files:
                connect(pausing, file).execute("BEGIN IMMEDIATE")
                readers[file].execute("BEGIN").execute("SELECT count(*) FROM sqlite_schema")
            at_snapshot()
        # The smallest first, since a file without a write-ahead log stays locked while it is read.
        for file in sorted(files, key=lambda it: it.stat().st_size):
            with ExitStack() as copying:
                readers[file].backup(connect(copying, target / file.name))
            readers[file].rollback()
