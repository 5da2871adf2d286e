"""How the console steers crawls. They run in other processes, which watch this state."""

from collections import deque
from collections.abc import Sequence

from crawler.model.reasons import REASONS
from crawler.state import pages
from crawler.state.database import Database
from crawler.state.runs import open_run
from crawler.state.seeds import Seeds
from runtime.sql import clock
from runtime.sql.session import marks

STOPPED = "Stopped from the console."
_PACE_SECONDS = 120
_MEAN_SECONDS = 4
# Fetching these again would break the seed's limits, or could not change the verdict.
_FINAL = ("out_of_scope", "too_deep", "endless", "listing", "link", "vanished", "not_listed")
RETRIABLE = [
    name
    for name, reason in REASONS.items()
    if reason.group in ("failed", "gone", "skipped") and name not in _FINAL
]


def is_paused(database: Database) -> bool:
    return bool(database.value("SELECT is_paused FROM steering"))


def has_news(database: Database) -> bool:
    return bool(database.value("SELECT has_news FROM steering"))


def request_restart(database: Database) -> None:
    """Have the scheduler start its spiders afresh, on the open runs and the present settings."""
    database.run("UPDATE steering SET has_news = 1")


def take_news(database: Database) -> bool:
    return has_news(database) and bool(database.run("UPDATE steering SET has_news = 0"))


def set_paused(database: Database, paused: bool) -> None:
    query = "UPDATE steering SET is_paused = ?, has_news = 1 WHERE is_paused <> ?"
    database.run(query, int(paused), int(paused))


def open_run_ids(database: Database, seed: str | None = None) -> list[int]:
    rows = database.rows(
        "SELECT runs.id FROM runs JOIN seeds ON seeds.id = seed_id "
        "WHERE finished_at IS NULL AND url = COALESCE(?, url) ORDER BY 1",
        seed,
    )
    return [id for (id,) in rows]


def resume(database: Database) -> None:
    set_paused(database, False)
    database.run("UPDATE runs SET problem = NULL WHERE finished_at IS NULL")


def clear_queue(database: Database, run_ids: Sequence[int]) -> None:
    """The runs then end as usual, with link rank. Needs a transaction."""
    for id in run_ids:
        pages.empty_queue(database, id, "cleared")


def stop_runs(database: Database, run_ids: Sequence[int]) -> None:
    """Needs a transaction."""
    clear_queue(database, run_ids)
    query = f"UPDATE runs SET finished_at = ?, problem = ? WHERE id IN {marks(run_ids)}"
    database.run(query, clock.now(), STOPPED, *run_ids)


def retry(database: Database, seeds: Seeds, reason: str) -> int:
    """Queue the URLs that have this verdict, and return how many. Needs a transaction."""
    chosen = "WHERE seed_id = ? AND reason = ?"
    queued = 0
    for seed in (seed for seed in list(seeds) if seed.roots):
        if not database.run(f"UPDATE urls SET due_at = 0 {chosen}", seed.id, reason):
            continue
        run_id = open_run(database, seed, due_only=True)
        queued += database.run(f"UPDATE urls SET queued_run = ? {chosen}", run_id, seed.id, reason)
        # A run that was open already has filled its queue. A folder's spider fills its own.
        database.run(
            "INSERT INTO queue (url_id, run_id, origin, priority) SELECT id, queued_run, origin, "
            f"depth FROM urls {chosen} AND kind <> 'file' ON CONFLICT DO NOTHING",
            *(seed.id, reason),
        )
    database.run("UPDATE sites SET closed_at = 0 WHERE closed_at > 0")
    return queued


class PaceRecorder:
    """Notes each second how fast these runs are going.

    That is a mean over a few seconds, since spiders report their work in batches.
    """

    def __init__(self, database: Database, run_ids: Sequence[int]) -> None:
        self._database = database
        self._run_ids = run_ids
        self._samples = deque([(clock.now(), self._count())], maxlen=_MEAN_SECONDS)
        self._write(0)

    def update(self) -> None:
        if (now := clock.now()) - self._samples[-1][0] >= 1:
            (then, before), visited = self._samples[0], self._count()
            self._samples.append((now, visited))
            self._write(max(0, visited - before) / (now - then))

    def _count(self) -> int:
        """Verdicts, since a run's own count waits for the server to take each batch."""
        query = f"SELECT COUNT(*) FROM urls WHERE judged_run IN {marks(self._run_ids)}"
        return int(self._database.value(query, *self._run_ids))

    def _write(self, pages: float) -> None:
        with self._database.transaction("pace"):
            self._database.run(
                "INSERT INTO pace VALUES (?, ?) ON CONFLICT (second) "
                "DO UPDATE SET pages = excluded.pages",
                *(int(clock.now()), round(pages, 1)),
            )
            self._database.run(
                "DELETE FROM pace WHERE second NOT IN "
                "(SELECT second FROM pace ORDER BY second DESC LIMIT ?)",
                _PACE_SECONDS,
            )
