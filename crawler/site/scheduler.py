"""One spider's share of a crawl: lease URLs, visit them, record the outcomes, send the records.

All SQL runs on the event loop's thread, because each row would have to win the GIL back in another.
Only the calls to the server run beside it.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from conf.settings import Settings
from crawler.model import urls
from crawler.model.outcomes import Lease, Outcome
from crawler.model.seed import CrawlSeed
from crawler.publish import batches, labels
from crawler.publish.batches import Batch
from crawler.publish.completion import complete
from crawler.publish.indexer import Indexer, Upsert
from crawler.publish.pipelines import Pipelines
from crawler.site.recorder import Recorder
from crawler.state.completion import claim_completion
from crawler.state.database import Database
from crawler.state.lookups.cache import CachedResponse, stored_response
from crawler.state.plugins import note_plugins
from crawler.state.queue import Queue, release
from crawler.state.runs import Run, unfinished_runs
from crawler.state.seeds import Seeds
from crawler.state.sites import Sites
from runtime.errors import StorageError
from runtime.sql.driver import DatabaseUnavailableError

MAX_VISITS = 64
_POLL_SECONDS = 0.02
_OUTCOMES_AT_ONCE = 32
_RECORD_SECONDS = 0.1
_RECORDS_AT_ONCE = 200
# With this much waiting for the server, no more is fetched.
_BACKLOG_RECORDS = 2000
_BACKLOG_CHARACTERS = 30_000_000
_CRASHES_PER_URL = 3

_Visit = Callable[[Lease, Run], Awaitable[Outcome | None]]
logger = logging.getLogger(__name__)


class SiteScheduler:
    """Keeps one spider's visits, and its calls to the server, going. `owner` names the spider."""

    def __init__(
        self, settings: Settings, run_ids: Sequence[int], owner: str, pipelines: Pipelines
    ) -> None:
        self._pipelines = pipelines
        self._settings = settings
        self.run_ids = run_ids
        self._database = Database(settings)
        self.seeds = Seeds(self._database, settings)
        self.sites = Sites(self._database, settings.crawl)
        self._queue = Queue(self._database, self.sites, settings.crawl, owner)
        self._recorder = Recorder(
            self._database, self.seeds, self.sites, self._queue, settings.crawl
        )
        self._indexer = Indexer(settings)
        self._runs: dict[int, Run] = {}
        self._visits: set[asyncio.Task[None]] = set()
        self._held: Counter[str] = Counter()
        # Held until a page is read too, which bounds the bodies in memory.
        self._open = defaultdict[str, asyncio.Semaphore](
            lambda: asyncio.Semaphore(settings.crawl.connections)
        )
        self._outcomes: list[Outcome] = []
        self._batch = Batch[tuple[Lease, Upsert]](_RECORDS_AT_ONCE)
        self._sending: asyncio.Task[None] | None = None
        self._outage: StorageError | None = None
        self._wake = asyncio.Event()
        self._recorded_at = self._renewed_at = time.monotonic()

    async def work(self, visit: _Visit) -> None:
        """Returns when the runs are finished. However it ends, unfinished URLs are given back."""
        note_plugins(self._database, self._settings, self.seeds, self.run_ids)
        try:
            while self._refresh():
                self._record_outcomes()
                self._claim(visit)
                self._send()
                await self._rest()
        finally:
            for task in self._visits:
                task.cancel()
            if self._sending and self._sending.done() and not self._sending.cancelled():
                self._sending.exception()  # or asyncio would log it, beside what has ended the work
            with suppress(DatabaseUnavailableError):  # its leases run out instead
                release(self._database, [self._queue.owner], crashed=False)

    def seed_for(self, lease: Lease) -> CrawlSeed:
        """The seed whose crawl this is, which need not be the URL's owner."""
        return self.seeds[self._runs[lease.run_id].seed_id]

    def cached_response(self, url: str) -> CachedResponse | None:
        """What a lookup got for this URL."""
        return stored_response(self._database, url)

    def _refresh(self) -> bool:
        if self._outage:
            raise self._outage
        self._runs = {run.id: run for run in unfinished_runs(self._database, self.run_ids)}
        self.seeds.refresh()
        if time.monotonic() - self._renewed_at > self._settings.crawl.lease_seconds / 4:
            self._renewed_at = time.monotonic()
            self._queue.renew()
        if self._sending and self._sending.done():
            sent, self._sending = self._sending, None
            sent.result()
        return bool(self._runs)

    async def _rest(self) -> None:
        timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, self._wake.set)
        await self._wake.wait()
        timer.cancel()
        self._wake.clear()

    def _claim(self, visit: _Visit) -> None:
        if not self.seeds.is_settled:
            return
        batch = self._batch
        if len(batch.entries) > _BACKLOG_RECORDS or batch.characters > _BACKLOG_CHARACTERS:
            return
        for run in self._runs.values():
            seed, room = self.seeds[run.seed_id], MAX_VISITS - len(self._visits)
            for lease in self._queue.claim(run, seed, self._held.__getitem__, room):
                lease.labels = self.seeds.labels_for(lease.url)
                if self._pipelines.wants_every_page:
                    lease.etag = lease.modified = None
                self._held[urls.origin_of(lease.url)] += 1
                self._visits.add(asyncio.create_task(self._visit(visit, lease, run)))

    async def _visit(self, visit: _Visit, lease: Lease, run: Run) -> None:
        origin = urls.origin_of(lease.url)
        try:
            async with self._open[origin]:
                if lease.attempt > self._settings.crawl.attempts + _CRASHES_PER_URL:
                    self._outcomes.append(Outcome(lease, "error", "spiders keep dying on it"))
                elif outcome := await visit(lease, run):
                    self._outcomes.append(await self._submit(outcome, run))
                else:
                    self._queue.give_back(lease)
        except StorageError as error:  # no fault of the page
            self._outage = error
        except Exception as error:  # one odd page must not end the crawl
            logger.exception("Could not process %s", lease.url)
            self._outcomes.append(Outcome(lease, "error", ascii(error)))
        finally:
            self._held[origin] -= 1
            self._visits -= {asyncio.current_task()}
            if not self._visits or len(self._outcomes) >= _OUTCOMES_AT_ONCE:
                self._wake.set()

    async def _submit(self, outcome: Outcome, run: Run) -> Outcome:
        """Pass its record through the item pipelines."""
        if await self._pipelines.submit(outcome.lease.url_id, outcome):
            outcome.etag = outcome.modified = None
            if not outcome.record:
                outcome.open_address = None
        # A plug-in may restrict a page. With no record to tell, its words must reach no other.
        has_plugins = self._pipelines.has_custom or self.seeds[run.seed_id].has_enrichers
        if has_plugins and outcome.links and not outcome.record:
            outcome.links = [link._replace(text="") for link in outcome.links]
        return outcome

    def _record_outcomes(self) -> None:
        is_time = time.monotonic() - self._recorded_at > _RECORD_SECONDS or not self._visits
        if not self._outcomes or not (is_time or len(self._outcomes) >= _OUTCOMES_AT_ONCE):
            return
        recorded = self._recorder.record(self._outcomes, self._runs)
        stored = {lease.url_id for lease, _ in recorded}
        self._outcomes[:] = [it for it in self._outcomes if it.lease.url_id not in stored]
        for lease, upsert in recorded:
            if upsert:
                self._batch.add((lease, upsert), upsert.record)
            else:
                self._pipelines.finish(lease.url_id, None)
        self._recorded_at = time.monotonic()

    def _send(self) -> None:
        """Start the next call to the server: a batch of records, or else the runs' completion."""
        if self._sending:
            return
        is_idle, batch = not self._visits and not self._outcomes, self._batch
        if not self.seeds.is_settled:
            settling = asyncio.to_thread(labels.settle, self._settings, self._indexer)
            self._sending = asyncio.create_task(settling)
        elif batch.entries and (batch.is_due(_RECORD_SECONDS) if is_idle else batch.is_due()):
            self._sending = asyncio.create_task(self._deliver(batch.take()))
        elif is_idle and not batch.entries:
            runs, owner = list(self._runs.values()), self._queue.owner
            if claim_completion(self._database, self._settings, self.seeds, runs, owner):
                ending = asyncio.to_thread(complete, self._settings, self._indexer, runs)
                self._sending = asyncio.create_task(ending)

    async def _deliver(self, entries: list[tuple[Lease, Upsert]]) -> None:
        upserts = [upsert for _, upsert in entries]

        def send() -> None:
            with Database(self._settings) as database:
                batches.send(database, self._settings, self._indexer, upserts)

        await asyncio.to_thread(send)
        self._recorder.acknowledge(entries)
        for upsert in upserts:
            self._pipelines.finish(upsert.url_id, upsert.record if upsert.is_held else None)
        self._wake.set()
