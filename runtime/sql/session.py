"""A connection to one schema, in whichever database the settings name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self, TypeVar

from conf.settings import Settings
from runtime.data_folder import DataFolder
from runtime.errors import needs_extra
from runtime.sql.driver import Driver, Row, Schema, Values
from runtime.sql.sqlite import SqliteDriver

Result = TypeVar("Result")
NO_LIMIT = 2**62
"""For a LIMIT that is only there because OFFSET needs one."""
_MOST_KEYS = 64  # PostgreSQL's default room for one transaction's locks


class BusyError(Exception):
    """The transaction is undone. It needs these keys, or with none the whole schema."""

    def __init__(self, keys: Collection[str]) -> None:
        self.keys = keys


class _KeyedTransaction:
    """What one holds that runs beside others, and what it has yet to add to their shared rows."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.first_keys = frozenset(keys)
        self.keys = set(self.first_keys)
        self.increments = defaultdict[tuple[str, int], Counter[str]](Counter)


class Session:
    """For one thread. Statements outside `transaction` commit at once."""

    _is_in_transaction = False
    _keyed: _KeyedTransaction | None = None

    def __init__(self, settings: Settings, schema: Schema) -> None:
        self.driver = _driver(settings, schema)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.driver.close()

    @contextmanager
    def transaction(self, *keys: str, wait: bool = True) -> Iterator[None]:
        """Without keys, it holds the whole schema from its start, so what it reads stays true.

        With keys, it may run beside others that have other keys. Callers agree on which rows each
        key guards. Without `wait`, a key that is taken raises `BusyError`. Inside another
        transaction, this is `hold`.
        """
        if self._is_in_transaction:
            self.hold(*keys)
            yield
            return
        is_keyed = 0 < len(keys) <= _MOST_KEYS and not self.driver.has_one_writer
        with self.driver.transaction((keys if wait else ()) if is_keyed else None):
            if is_keyed and not wait and not self.driver.try_keys(keys):
                raise BusyError(keys)
            keyed = _KeyedTransaction(keys)
            self._is_in_transaction, self._keyed = True, keyed if is_keyed else None
            try:
                yield
                # Last and in one order, so these rows are locked briefly and never in a circle.
                for (table, id), amounts in sorted(keyed.increments.items()):
                    self._add(table, id, amounts)
            finally:
                self._is_in_transaction, self._keyed = False, None

    def hold(self, *keys: str) -> bool:
        """Add keys to the transaction, or with none the whole schema. See `transact`.

        Waiting now could deadlock, so it raises `BusyError` instead. Returns whether it began
        without any of them, in which case their rows may have changed since it read them.
        """
        if not (keyed := self._keyed):
            return False
        new = set(keys) - keyed.keys
        if not keys or len(keyed.keys) + len(new) > _MOST_KEYS:
            raise BusyError(())
        if new and not self.driver.try_keys(new):
            raise BusyError(keyed.keys | new)
        keyed.keys |= new
        return not keyed.first_keys.issuperset(keys)

    def transact(
        self, keys: Collection[str], action: Callable[[], Result], *, wait: bool = True
    ) -> Result:
        """Run the action in a transaction, and again in a wider one whenever it cannot `hold`.

        Without `wait`, it waits only for the whole schema, and a taken key raises `BusyError`.
        """
        while True:
            try:
                with self.transaction(*keys, wait=wait):
                    return action()
            except BusyError as busy:
                if self._is_in_transaction or (busy.keys and not wait):
                    raise
                keys = busy.keys

    def lock(
        self, name: str, *, wait: bool = False, shared: bool = False
    ) -> AbstractContextManager[bool]:
        """Gives whether it got the lock. That holds over all machines, and ends with its holder.

        Should the lock be lost, every further statement in the block fails.
        """
        return self.driver.lock(name, wait=wait, shared=shared)

    def make_durable(self) -> None:
        """From now on, what is committed survives a power cut."""
        self.driver.make_durable()

    def run(self, sql: str, *values: object) -> int:
        """Returns how many rows it changed."""
        return self.driver.run(sql, values)

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        self.driver.run_many(sql, rows)

    def rows(self, sql: str, *values: object) -> list[Row]:
        return self.driver.rows(sql, values)

    def row(self, sql: str, *values: object) -> Row | None:
        rows = self.driver.rows(sql, values)
        return rows[0] if rows else None

    def value(self, sql: str, *values: object) -> Any:
        rows = self.driver.rows(sql, values)
        return rows[0][0] if rows else None

    def stream(self, sql: str, *values: object) -> Iterator[tuple[Any, ...]]:
        """Plain tuples, for results too large to hold. Write through another connection."""
        return self.driver.stream(sql, values)

    def update(self, table: str, id: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.driver.run(f"UPDATE {table} SET {assignments} WHERE id = ?", (*columns.values(), id))

    def increment(self, table: str, id: int, **amounts: int) -> None:
        """For counters that no key guards. A transaction with keys adds them as it ends."""
        if self._keyed:
            self._keyed.increments[table, id].update(amounts)
        else:
            self._add(table, id, amounts)

    def _add(self, table: str, id: int, amounts: dict[str, int]) -> None:
        sums = ", ".join(f"{name} = {name} + ?" for name in amounts)
        self.driver.run(f"UPDATE {table} SET {sums} WHERE id = ?", (*amounts.values(), id))


def marks(values: Sequence[object]) -> str:
    """The placeholders of an IN list, or of one row."""
    return f"({', '.join('?' * len(values)) or 'NULL'})"


def _driver(settings: Settings, schema: Schema) -> Driver:
    folder = DataFolder(settings.data)  # logs go there, whichever database holds the state
    if not settings.crawl.database:
        return SqliteDriver(folder, schema)
    with needs_extra("scale", "crawl.database"):
        from runtime.sql.postgres import PostgresDriver
    return PostgresDriver(settings.crawl.database, schema)
