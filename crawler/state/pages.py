"""Verdicts on URLs, and which record each has on the server. Call these inside a transaction."""

from collections.abc import Iterable, Sequence

from conf.crawl import CrawlSettings
from crawler.model import urls
from crawler.model.reasons import ALIASES, GONE
from crawler.state.database import Database
from runtime.sql import clock
from runtime.sql.driver import Row
from runtime.sql.session import marks
from runtime.variants import variant_of

DAY = 86400.0
_REMOVALS_AT_ONCE = 5000


def ensure_url(database: Database, url: str, seed_id: int) -> int:
    """The URL's id. A new one is only known from now on, not queued."""
    known = "SELECT id FROM urls WHERE url = ?"
    id: int | None = database.value(known, url)
    if not id and database.hold(urls.origin_of(url)):
        id = database.value(known, url)
    return id or int(
        database.value(
            "INSERT INTO urls (url, seed_id, origin) VALUES (?, ?, ?) RETURNING id",
            *(url, seed_id, urls.origin_of(url)),
        )
    )


def load_url(database: Database, id: int) -> Row:
    return database.rows("SELECT * FROM urls WHERE id = ?", id)[0]


def hold_url(database: Database, page: Row) -> Row:
    """The row as it stays until the transaction ends. For a URL that may be another host's."""
    return load_url(database, page["id"]) if database.hold(page["origin"]) else page


def update(database: Database, id: int, **columns: object) -> None:
    database.update("urls", id, **columns)


def enqueue(database: Database, id: int, origin: str, run_id: int, **columns: object) -> None:
    """A URL that another run has queued passes to this one. `columns` are the queue's."""
    row = {"url_id": id, "run_id": run_id, "origin": origin, "priority": 0} | columns
    database.run(
        f"INSERT INTO queue ({', '.join(row)}) VALUES {marks([*row])} "
        "ON CONFLICT (url_id) DO UPDATE SET run_id = excluded.run_id",
        *row.values(),
    )


def empty_queue(database: Database, run_id: int, reason: str) -> None:
    """Those of the run's waiting URLs that have no record get this verdict."""
    database.run(
        "UPDATE urls SET reason = ?, detail = '', judged_run = ? WHERE kind <> 'robots' "
        "AND record_id IS NULL AND id IN (SELECT url_id FROM queue WHERE run_id = ?)",
        *(reason, run_id, run_id),
    )
    database.run("DELETE FROM queue WHERE run_id = ?", run_id)


def reloaded(database: Database, rows: Sequence[Row]) -> list[Row]:
    ids = [row["id"] for row in rows]
    return database.rows(f"SELECT * FROM urls WHERE id IN {marks(ids)}", *ids)


def hold_digests(database: Database, digests: Iterable[str]) -> None:
    """Before `find_original`, or two hosts' copies could both be taken for the original."""
    if keys := [f"digest {digest}" for digest in digests]:
        database.hold(*keys)


def find_original(database: Database, digest: str, page: Row) -> Row | None:
    """Another URL that is in the index with this content.

    An older version or a print view of the page is none, or it would keep the page itself out.
    """
    variant = variant_of(page["url"])
    alike = database.rows(
        "SELECT id, url FROM urls WHERE digest = ? AND id <> ? AND record_id IS NOT NULL "
        f"AND reason NOT IN {marks(ALIASES + GONE)} ORDER BY id",
        *(digest, page["id"], *ALIASES, *GONE),
    )
    return next((it for it in alike if not variant.is_better_than(variant_of(it["url"]))), None)


def withdraw_record(database: Database, page: Row, run_id: int) -> None:
    """Have the page's record deleted, if it has one."""
    if page["record_id"] is None:
        return
    remove_later(database, page["record_id"])
    database.increment("runs", run_id, removed=1)
    database.update("urls", page["id"], record_id=None, record_hash=None, held_run=None)
    replace_notes(database, page["id"], ())


def remove_later(database: Database, record_id: str) -> None:
    database.hold("removals")
    database.run("INSERT INTO removals VALUES (?) ON CONFLICT DO NOTHING", record_id)


def has_records(database: Database, seed_id: int) -> bool:
    query = "SELECT 1 FROM urls WHERE seed_id = ? AND record_id IS NOT NULL LIMIT 1"
    return bool(database.row(query, seed_id))


def has_any_record(database: Database) -> bool:
    """Whether the server may hold one."""
    held = "SELECT 1 FROM urls WHERE record_id IS NOT NULL LIMIT 1"
    return bool(database.row(held) or database.row("SELECT 1 FROM removals LIMIT 1"))


def pending_removals(database: Database) -> list[str]:
    """Some records to delete on the server. Pass them to `confirm_removals` afterwards."""
    if not database.row("SELECT 1 FROM removals LIMIT 1"):  # the usual answer needs no write lock
        return []
    database.run(
        "DELETE FROM removals WHERE EXISTS "
        "(SELECT 1 FROM urls WHERE urls.record_id = removals.record_id)"
    )
    return [id for (id,) in database.rows("SELECT * FROM removals LIMIT ?", _REMOVALS_AT_ONCE)]


def confirm_removals(database: Database, record_ids: Sequence[str]) -> None:
    database.run_many("DELETE FROM removals WHERE record_id = ?", ((id,) for id in record_ids))


def replace_notes(database: Database, url_id: int, notes: Iterable[tuple[str, str]]) -> None:
    database.run("DELETE FROM notes WHERE url_id = ?", url_id)
    rows = ((url_id, reason, detail) for reason, detail in dict(notes).items())
    database.run_many("INSERT INTO notes VALUES (?, ?, ?)", rows)


def next_check(page: Row, changed: bool, settings: CrawlSettings) -> dict[str, float]:
    """The columns that say when an answered URL is due again."""
    now = clock.now()
    days = page["interval_days"] or 0
    if changed:
        days /= 2
    elif days:
        # Checking early, by hand, says little about how long the page lasts.
        days = max(days, 2 * min(days, (now - page["checked_at"]) / DAY))
    days = min(max(days, settings.shortest_interval_days), settings.longest_interval_days)
    return {"checked_at": now, "interval_days": days, "due_at": now + days * DAY}


def retry_time(attempts: int, settings: CrawlSettings) -> float:
    """When a failed URL is due: an hour later for each failed crawl, with the default settings."""
    share = min(1, max(1, attempts / settings.attempts) / 24)
    return clock.now() + share * settings.shortest_interval_days * DAY
