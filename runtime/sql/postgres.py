"""A schema in PostgreSQL, whose writers take advisory locks.

A transaction holds the schema's lock alone, as in SQLite, or shares it and holds one for each key.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from typing import Any, ClassVar, TypeVar

import psycopg
from psycopg import errors

from runtime.sql import dialect, postgres_connections
from runtime.sql.driver import DatabaseUnavailableError, Row, Schema, Values
from runtime.sql.postgres_connections import PostgresConnection, described

Result = TypeVar("Result")
_ROWS_PER_FETCH = 1000
# These are for the operator to mend or to wait out. Any other is a fault to trace.
_TROUBLE = (
    psycopg.OperationalError,
    errors.IdleInTransactionSessionTimeout,
    errors.InsufficientPrivilege,
    errors.ReadOnlySqlTransaction,
)
_cursor_numbers = itertools.count()


class PostgresDriver:
    """Connects anew after a loss, unless a transaction or a lock was lost with the connection."""

    has_one_writer = False

    def __init__(self, url: str, schema: Schema) -> None:
        self._url, self._schema = url, schema
        self._namespace = f"findwell_{schema.name}"
        self._connection: PostgresConnection | None = None
        self._is_in_transaction = False
        self._locks = self._streams = 0
        self._attempt(lambda _: None)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and (self._locks or self._streams):
            connection.close()
        elif connection:
            postgres_connections.give_back(self._url, connection)

    def transaction(self, keys: Collection[str] | None = None) -> AbstractContextManager[None]:
        mode = "" if keys is None else "_shared"
        steps = ["BEGIN", f"SELECT pg_advisory_xact_lock{mode}({_key(self._namespace)})"]
        steps += [f"SELECT pg_advisory_xact_lock({it})" for it in self._numbers(keys or ())]
        return self._transaction("; ".join(steps))

    def try_keys(self, keys: Collection[str]) -> bool:
        trying = "SELECT bool_and(pg_try_advisory_xact_lock(key)) FROM unnest(?::bigint[]) AS key"
        return bool(self.rows(trying, [self._numbers(keys)])[0][0])

    def pause(self) -> AbstractContextManager[None]:
        return self.transaction()

    def snapshot(self) -> AbstractContextManager[None]:
        return self._transaction(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
            "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT 1"
        )

    @contextmanager
    def lock(self, name: str, *, wait: bool, shared: bool) -> Iterator[bool]:
        key = _key(f"{self._namespace}.{name}")
        mode = "_shared" if shared else ""
        taking = f"SELECT pg_{'' if wait else 'try_'}advisory_lock{mode}({key})"
        if not self.rows(taking, ())[0][0] and not wait:
            yield False
            return
        self._locks += 1
        try:
            yield True
        finally:
            with suppress(DatabaseUnavailableError):  # then it has gone with the connection
                self.rows(f"SELECT pg_advisory_unlock{mode}({key})", ())
            self._locks -= 1

    def make_durable(self) -> None:
        """Every commit is."""

    def run(self, sql: str, values: Values) -> int:
        return self._write(lambda it: it.execute(dialect.query(sql), values).rowcount)

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        if listed := list(rows):
            self._write(lambda it: it.cursor().executemany(dialect.query(sql), listed))

    def rows(self, sql: str, values: Values) -> list[Row]:
        perform = self._attempt if sql.startswith(("SELECT", "WITH")) else self._write
        return perform(lambda it: _named(it.execute(dialect.query(sql), values)))

    def stream(self, sql: str, values: Values) -> Iterator[tuple[Any, ...]]:
        def declare(connection: PostgresConnection) -> psycopg.ServerCursor[tuple[Any, ...]]:
            name = f"stream_{next(_cursor_numbers)}"
            cursor = connection.cursor(name, withhold=not self._is_in_transaction)
            return cursor.execute(dialect.query(sql), values)

        cursor = self._attempt(declare)
        self._streams += 1
        try:
            while batch := cursor.fetchmany(_ROWS_PER_FETCH):
                yield from batch
        except _TROUBLE as error:
            raise self._unavailable(error) from None
        finally:
            self._streams -= 1
            with suppress(psycopg.Error):
                cursor.close()

    def tables(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for table, column, _ in self._columns():
            found.setdefault(table, []).append(column)
        return found

    def refill(self, table: str, columns: Sequence[str], rows: Iterable[Values]) -> None:
        def copy(connection: PostgresConnection) -> None:
            connection.execute(f"TRUNCATE {table}")
            with connection.cursor().copy(
                f"COPY {table} ({', '.join(columns)}) FROM STDIN"
            ) as sink:
                for row in rows:
                    sink.write_row(row)
            connection.execute(f"ANALYZE {table}")

        self._write(copy)

    def last_ids(self) -> dict[str, int]:
        found = {}
        for table, column, is_numbered in self._columns():
            if is_numbered:
                [[sequence]] = self.rows("SELECT pg_get_serial_sequence(?, ?)", (table, column))
                [[number, is_used]] = self.rows(f"SELECT last_value, is_called FROM {sequence}", ())
                found[table] = number if is_used else number - 1
        return found

    def continue_ids(self, tables: Iterable[str], last_ids: Mapping[str, int]) -> None:
        for table in tables:
            numbered = "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass"
            for (column,) in self.rows(f"{numbered} AND attidentity <> ''", [table]):
                highest = self.rows(f"SELECT MAX({column}) FROM {table}", ())[0][0] or 0
                start = max(highest, last_ids.get(table, 0)) + 1
                # Unlike setval, this is undone with its transaction.
                self.run(f"ALTER TABLE {table} ALTER {column} RESTART WITH {start}", ())

    def _numbers(self, keys: Collection[str]) -> list[int]:
        """All wait for their keys in one order, so that none deadlocks."""
        return sorted(_key(f"{self._namespace}/{key}") for key in keys)

    def _columns(self) -> list[Row]:
        return self.rows(
            "SELECT table_name, column_name, is_identity = 'YES' FROM information_schema.columns "
            "WHERE table_schema = ? AND table_name <> 'format' ORDER BY 1, ordinal_position",
            [self._namespace],
        )

    @contextmanager
    def _transaction(self, beginning: str) -> Iterator[None]:
        assert not self._is_in_transaction
        try:
            self._attempt(lambda it: it.execute(beginning, prepare=False))
            self._is_in_transaction = True
            yield
            self._attempt(lambda it: it.commit())
        except BaseException:
            if self._connection:
                with suppress(psycopg.Error):
                    self._connection.rollback()
            raise
        finally:
            self._is_in_transaction = False

    def _write(self, action: Callable[[PostgresConnection], Result]) -> Result:
        if self._is_in_transaction:
            return self._attempt(action)
        with self.transaction():
            return self._attempt(action)

    def _attempt(self, action: Callable[[PostgresConnection], Result]) -> Result:
        """Outside a transaction, the action changes nothing, and may be repeated."""
        try:
            if self._connection and (self._is_in_transaction or self._locks):
                return action(self._connection)
            connection = self._connection or postgres_connections.take(self._url)
            try:
                return action(self._prepared(connection))
            except _TROUBLE:
                if not connection.closed:
                    raise
            self._connection = None
            return action(self._prepared(postgres_connections.connect(self._url)))
        except _TROUBLE as error:
            raise self._unavailable(error) from None

    def _prepared(self, connection: PostgresConnection) -> PostgresConnection:
        if self._namespace not in connection.migrated:
            try:
                self._migrate(connection)
            except BaseException:
                connection.close()
                raise
            connection.migrated.add(self._namespace)
        self._connection = connection
        connection.keep_time()
        return connection

    def _migrate(self, connection: PostgresConnection) -> None:
        place = f"The {self._schema.name} state in {described(self._url)}"
        if not self._schema.steps_from(self._version(connection), place):
            return
        with connection.transaction():
            # One lock for all schemas, since a server may be first with either.
            connection.execute(f"SELECT pg_advisory_xact_lock({_key('findwell migrations')})")
            connection.execute(f"SET LOCAL search_path = {self._namespace}")
            if not (version := self._version(connection)):
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {self._namespace}")
                connection.execute("CREATE TABLE format AS SELECT 0 AS version")
            for number, script in self._schema.steps_from(version, place):
                connection.execute(dialect.migration(script))
                connection.execute(f"UPDATE format SET version = {number}")

    def _version(self, connection: PostgresConnection) -> int:
        exists = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'"
        if not connection.execute(exists, [self._namespace]).fetchall():
            return 0
        return int(connection.execute(f"TABLE {self._namespace}.format").fetchall()[0][0])

    def _unavailable(self, error: Exception) -> DatabaseUnavailableError:
        cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
        return DatabaseUnavailableError(f"Cannot use {described(self._url)}: {cause}.")


class _Row(tuple[Any, ...]):
    """A tuple that is also read by its columns' names."""

    positions: ClassVar[dict[str, int]]

    def __getitem__(self, column: Any) -> Any:
        return super().__getitem__(self.positions.get(column, column))

    def keys(self) -> list[str]:
        return list(self.positions)


@lru_cache(maxsize=200)
def _row_type(names: tuple[bytes, ...]) -> type[_Row]:
    return type("Row", (_Row,), {"positions": {it.decode(): names.index(it) for it in names}})


def _named(cursor: psycopg.Cursor[tuple[Any, ...]]) -> list[Row]:
    if not (rows := cursor.fetchall()) or not (result := cursor.pgresult):
        return []
    kind = _row_type(tuple(result.fname(column) or b"" for column in range(result.nfields)))
    return [kind(row) for row in rows]


def _key(name: str) -> int:
    """An advisory lock is named by a number."""
    return int.from_bytes(blake2b(name.encode(), digest_size=7).digest())
