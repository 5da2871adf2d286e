"""The connection to the crawl state.

A site crawl's frequent transactions have keys, so on PostgreSQL they run side by side. All others
hold the whole state.

| Key | Guards |
|---|---|
| an origin | its `sites`, `urls`, `queue` and `shapes`, and its pages' links, notes and sharing |
| `digest D` | which page is the original of that content |
| `budget N` | leasing within that run's page budget |
| `removals`, `pace` | that table |

No key guards a run's counts, which change by `increment`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import resources
from typing import TypeVar

from conf.settings import Settings
from runtime.sql.driver import Row, Schema
from runtime.sql.session import BusyError, Session
from runtime.sql.sqlite import MemoryDriver

Item = TypeVar("Item")
Result = TypeVar("Result")
_SCRIPTS = resources.files("crawler.state").joinpath("migrations").iterdir()
SCHEMA = Schema(
    "crawl",
    [file.read_text(encoding="utf-8") for file in sorted(_SCRIPTS, key=lambda file: file.name)],
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000",
    loss="which loses the seeds and the board, and crawl again",
)
FILE_NAME = SCHEMA.file_name


class Database(Session):
    """A connection to the crawl state."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, SCHEMA)

    def batches(self, query: str, *values: object) -> Iterator[list[Row]]:
        """Pages through a query that is ordered by `id`, and whose first `?` is in `id > ?`."""
        after = 0
        while batch := self.rows(f"{query} LIMIT 1000", after, *values):
            after = batch[-1]["id"]
            yield batch

    def write_by_origin(
        self,
        items: Iterable[Item],
        origin_of: Callable[[Item], str],
        write: Callable[[list[Item]], Result],
    ) -> list[Result]:
        """A transaction for each origin's items, busy ones last. `write` may be repeated.

        A database with one writer gains nothing by that, and gets all items in one.
        """
        groups = defaultdict[str, list[Item]](list)
        for item in items:
            groups["" if self.driver.has_one_writer else origin_of(item)].append(item)
        results, postponed = [], []
        for origin, group in groups.items():
            action = partial(write, group)
            try:
                results.append(self.transact([origin], action, wait=False))
            except BusyError as busy:
                postponed.append((busy.keys, action))
        return results + [self.transact(keys, action) for keys, action in postponed]


class MemoryDatabase(Database):
    """An empty state for a crawl that shares nothing, and leaves no data folder behind."""

    def __init__(self) -> None:
        self.driver = MemoryDriver(SCHEMA)
