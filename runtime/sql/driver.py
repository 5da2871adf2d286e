"""What each kind of database must provide."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from runtime.errors import StorageError

Values = Sequence[object]
LOCK_SECONDS = 120


class DatabaseUnavailableError(StorageError):
    """PostgreSQL cannot be used just now. What was not committed is undone, and may be repeated."""

    EXIT_STATUS = os.EX_TEMPFAIL
    """Of a spider that it has ended, so that its supervisor starts another."""


class Row(Protocol):
    """Read by a column's position or name."""

    def __getitem__(self, column: int | str, /) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...

    def keys(self) -> list[str]: ...


@dataclass(frozen=True)
class Schema:
    """Tables that share a format version and a write lock."""

    name: str
    migrations: Sequence[str]
    """One script for each format version. `dialect` says how they are written."""
    pragmas: str
    file_mode: int = 0o666
    loss: str = ""
    """What it costs to start again without the file."""

    @property
    def file_name(self) -> str:
        return f"{self.name}.sqlite"

    def steps_from(self, version: int, place: object) -> list[tuple[int, str]]:
        """The migrations that are still to be applied, each after the version that it makes."""
        if version > len(self.migrations):
            raise StorageError(
                f"{place} has format {version}, and this release reads up to "
                f"{len(self.migrations)}. Upgrade Findwell."
            )
        return list(enumerate(self.migrations[version:], version + 1))


class Driver(Protocol):
    """`Session` explains those calls that it passes on. The others serve copying."""

    has_one_writer: bool
    """If so, every transaction holds the whole schema, whatever its keys."""

    def close(self) -> None: ...

    def transaction(self, keys: Collection[str] | None = None) -> AbstractContextManager[None]:
        """Waits for these keys, or with None for the whole schema."""

    def try_keys(self, keys: Collection[str]) -> bool:
        """Whether all were free. They are held until the transaction ends."""

    def lock(self, name: str, *, wait: bool, shared: bool) -> AbstractContextManager[bool]: ...

    def make_durable(self) -> None: ...

    def run(self, sql: str, values: Values) -> int: ...

    def run_many(self, sql: str, rows: Iterable[Values]) -> None: ...

    def rows(self, sql: str, values: Values) -> list[Row]: ...

    def stream(self, sql: str, values: Values) -> Iterator[tuple[Any, ...]]: ...

    def pause(self) -> AbstractContextManager[None]:
        """Keeps all writers waiting."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads within it see the moment at which it began, and keep no writer waiting for long."""

    def tables(self) -> dict[str, list[str]]:
        """The schema's tables, each with its columns."""

    def refill(self, table: str, columns: Sequence[str], rows: Iterable[Values]) -> None:
        """Replace all of a table's rows. Needs a transaction."""

    def last_ids(self) -> dict[str, int]:
        """The highest number that each table has given out, where that is remembered."""

    def continue_ids(self, tables: Iterable[str], last_ids: Mapping[str, int]) -> None:
        """Number new rows above these, and above all rows that are there. Needs a transaction."""
