"""Hands out the queue's URLs under leases, at each site's pace.

A spider gets only as many of a site's URLs as will soon have their turn there.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from conf.crawl import CrawlSettings
from crawler.model import urls
from crawler.model.outcomes import ROBOTS, Lease
from crawler.model.seed import CrawlSeed
from crawler.state import pages
from crawler.state.database import Database
from crawler.state.runs import Run, pages_left
from crawler.state.sites import Sites
from runtime.sql import clock
from runtime.sql.driver import Row
from runtime.sql.session import BusyError, marks

# URLs are leased this long before their turn, so that a fast site needs no transaction for each.
_LOOKAHEAD_SECONDS = 0.06
# Without a pause, a spider holds this many URLs for each connection.
_PREFETCH = 4


class Queue:
    """`owner` names this spider, and no other."""

    def __init__(self, database: Database, sites: Sites, settings: CrawlSettings, owner: str):
        self._database = database
        self._sites = sites
        self._settings = settings
        self.owner = owner

    def claim(
        self, run: Run, seed: CrawlSeed, held: Callable[[str], int], most: int
    ) -> list[Lease]:
        """Lease what may be requested now. `held` counts a site's URLs that await a download.

        A site that another spider is writing to is left for the next call.
        """
        leases: list[Lease] = []
        for site in self._sites_with_work(run):
            origin = site["origin"]
            if len(leases) < most and (room := self._room(site, seed, held(origin))):
                claim = partial(self._claim_at, origin, run, seed, min(room, most - len(leases)))
                with suppress(BusyError):
                    leases += self._database.transact([origin], claim, wait=False)
        return leases

    def renew(self) -> None:
        database, seconds = self._database, self._settings.lease_seconds

        def renew_at(origins: list[str]) -> None:
            query = f"UPDATE queue SET ready_at = ? WHERE owner = ? AND origin IN {marks(origins)}"
            database.run(query, clock.now() + seconds, self.owner, *origins)

        held = database.rows("SELECT DISTINCT origin FROM queue WHERE owner = ?", self.owner)
        database.write_by_origin([origin for (origin,) in held], str, renew_at)
        if database.row("SELECT 1 FROM runs WHERE owner = ?", self.owner):
            query = "UPDATE runs SET leased_until = ? WHERE owner = ?"
            database.run(query, clock.now() + seconds, self.owner)

    def holds(self, lease: Lease) -> bool:
        """False once the lease has run out and another spider has taken the URL."""
        query = "SELECT 1 FROM queue WHERE url_id = ? AND owner = ?"
        return bool(self._database.row(query, lease.url_id, self.owner))

    def give_back(self, lease: Lease, *, after: float = 0, was_tried: bool = False) -> None:
        with self._database.transaction(urls.origin_of(lease.url)):
            self._database.run(
                "UPDATE queue SET owner = NULL, ready_at = ?, attempts = attempts - ? "
                "WHERE url_id = ? AND owner = ?",
                *(clock.now() + after, int(not was_tried), lease.url_id, self.owner),
            )

    def complete(self, lease: Lease, *, is_page: bool) -> None:
        done = "DELETE FROM queue WHERE url_id = ? AND owner = ?"
        if self._database.run(done, lease.url_id, self.owner):
            self._database.increment("runs", lease.run_id, visited=1, pages=int(is_page))

    def _sites_with_work(self, run: Run) -> list[Row]:
        now = clock.now()
        return self._database.rows(
            "SELECT origin, latency, crawl_delay FROM sites WHERE (closed_at >= ? "
            "OR paused_until > ? OR (next_at <= ? AND paused_until <= ?)) AND EXISTS "
            "(SELECT 1 FROM queue WHERE run_id = ? AND origin = sites.origin AND ready_at <= ?) "
            "ORDER BY next_at",
            *(run.started_at, now + self._settings.longest_wait_seconds),
            *(now + _LOOKAHEAD_SECONDS, now, run.id, now),
        )

    def _room(self, site: Row, seed: CrawlSeed, held: int) -> int:
        connections = self._settings.connections
        if pause := self._sites.pause_between(site, seed.options.delay):
            turns = 1 + int(_LOOKAHEAD_SECONDS / pause) - self._sites.waiting[site["origin"]]
            return max(0, min(connections - held, turns))
        return connections * _PREFETCH - held if held <= connections * _PREFETCH // 2 else 0

    def _claim_at(self, origin: str, run: Run, seed: CrawlSeed, room: int) -> list[Lease]:
        if refusal := self._sites.refusal(origin, run.started_at):
            self._drop(run, origin, *refusal)
            return []
        if not self._sites.fresh_rules(origin, run.started_at):  # one visit reads it for all
            visiting = "SELECT 1 FROM queue WHERE owner IS NOT NULL AND origin = ? AND ready_at > ?"
            room = 0 if self._database.row(visiting, origin, clock.now()) else 1
        if seed.options.pages:
            room = min(room, self._budget_left(run, seed))
        return self._lease(run, origin, room)

    def _budget_left(self, run: Run, seed: CrawlSeed) -> int:
        self._database.hold(f"budget {run.id}")
        # Counted first, so that a page which is finished meanwhile counts twice, and not never.
        held: int = self._database.value(
            "SELECT COUNT(*) FROM queue "
            "WHERE owner IS NOT NULL AND run_id + 0 = ? AND ready_at > ?",
            *(run.id, clock.now()),
        )
        if (left := pages_left(self._database, run, seed)) <= 0:
            self._database.hold()
            pages.empty_queue(self._database, run.id, "over_budget")
        return max(0, left - held)

    def _lease(self, run: Run, origin: str, count: int) -> list[Lease]:
        now = clock.now()
        rows = self._database.rows(
            "SELECT url_id, run_id, url, kind, queue.attempts + 1 AS attempt, hops, address, "
            "ignore_canonical, record_hash, profile, etag, modified, "
            "(SELECT MAX(notes.reason) FROM notes WHERE notes.url_id = urls.id "
            "AND notes.reason IN ('rendered', 'needs_javascript')) AS script_note "
            "FROM queue JOIN urls ON urls.id = url_id WHERE run_id = ? AND queue.origin = ? "
            "AND ready_at <= ? ORDER BY priority, url_id LIMIT ?",
            *(run.id, origin, now, count),
        )
        self._database.run_many(
            "UPDATE queue SET owner = ?, ready_at = ?, attempts = attempts + 1 WHERE url_id = ?",
            [(self.owner, now + self._settings.lease_seconds, row["url_id"]) for row in rows],
        )
        return [Lease(**dict(row)) for row in rows]

    def _drop(self, run: Run, origin: str, reason: str, detail: str) -> None:
        """Fail a site's waiting URLs. Their records stay."""
        waiting = "FROM queue WHERE run_id = ? AND origin = ? AND (owner IS NULL OR ready_at <= ?)"
        which = (run.id, origin, clock.now())
        self._database.run(
            "UPDATE urls SET reason = ?, detail = ?, judged_run = ?, due_at = ?, "
            f"attempts = attempts + 1 WHERE kind <> ? AND id IN (SELECT url_id {waiting})",
            *(reason, detail, run.id, pages.retry_time(0, self._settings), ROBOTS, *which),
        )
        self._database.run(f"DELETE {waiting}", *which)


def release(database: Database, owners: Sequence[str], *, crashed: bool) -> None:
    """Put back what ended spiders held, without waiting for their leases to run out.

    After repeated crashes the URLs come back apart, so that one that kills spiders is found alone.
    """
    with database.transaction():
        for owner in owners:
            database.run(
                "UPDATE queue SET owner = NULL, attempts = attempts - ?, "
                "ready_at = ? + (attempts - 1) * (url_id % 32) * ? WHERE owner = ?",
                *(int(not crashed), clock.now(), 0.1 * crashed, owner),
            )
            database.run("UPDATE runs SET owner = NULL, leased_until = 0 WHERE owner = ?", owner)
