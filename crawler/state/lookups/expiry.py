"""Removes what lookups leave behind, once `lookup.keep_days` have passed since their end."""

from conf.lookup import LookupSettings
from crawler.state.database import Database
from crawler.state.lookups import lookups
from crawler.state.pages import DAY
from runtime.sql import clock
from runtime.sql.session import marks

_AT_ONCE = 100  # each has up to a budget's worth of links, and all writers wait meanwhile
_EXPIRED = "FROM lookups WHERE ended_at < ? AND state <> 'running'"
_SITES_AT_ONCE = 10_000
_IDLE_SITES = "FROM sites WHERE robots_at = 0 AND next_at < ? AND paused_until < ?"


def expire(database: Database, settings: LookupSettings) -> bool:
    """Returns whether it found any lookup to expire, in which case there may be more."""
    before = clock.now() - settings.keep_days * DAY
    # The usual answer needs no write lock. An end of 0 is due for its time, however long the life.
    if not database.row(f"SELECT 1 {_EXPIRED} LIMIT 1", max(before, 1)):
        return False
    with database.transaction():
        database.run("UPDATE lookups SET ended_at = ? WHERE ended_at = 0", clock.now())
        expired = database.rows(f"SELECT id, post_id {_EXPIRED} LIMIT ?", before, _AT_ONCE)
        for id, post_id in expired:
            if post_id is None:
                lookups.forget(database, id)
            else:
                _keep_what_its_post_shows(database, id)
    if expired:
        _forget_idle_sites(database, before)
    return bool(expired)


def _keep_what_its_post_shows(database: Database, id: int) -> None:
    shown = [find.href for find in lookups.finds_of(database, [id])]
    others = f"AND href NOT IN {marks(shown)}" if shown else ""
    database.run(f"DELETE FROM finds WHERE lookup_id = ? {others}", id, *shown)
    database.run("DELETE FROM lookup_links WHERE lookup_id = ?", id)
    database.update("lookups", id, ended_at=None)


def _forget_idle_sites(database: Database, before: float) -> None:
    """Lookups add a row for every site that they ask. Those that site crawls know stay."""
    unknown = f"SELECT origin {_IDLE_SITES} AND origin NOT IN (SELECT DISTINCT origin FROM urls)"
    # That scan keeps no writer waiting, so a crawl may queue a URL there before the deletion.
    while rows := database.rows(f"{unknown} LIMIT ?", before, before, _SITES_AT_ONCE):
        database.run(
            f"DELETE {_IDLE_SITES} AND origin IN {marks(rows)} "
            "AND origin NOT IN (SELECT DISTINCT origin FROM queue)",
            *(before, before, *(origin for (origin,) in rows)),
        )
