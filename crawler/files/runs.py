"""Takes the runs of folder seeds from start to finish."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress

from conf.pages import COPIED_READERS, PAGES
from conf.settings import Settings
from crawler.extract.documents import DocumentReader
from crawler.files.changes import ChangeDetector
from crawler.files.reader import FileOutcome, FileReader
from crawler.files.recorder import FileRecorder, SeedsChangedError
from crawler.model import urls
from crawler.model.errors import LoginRefusedError
from crawler.model.file_urls import local_folder
from crawler.model.seed import CrawlSeed
from crawler.publish.batches import Batch
from crawler.publish.indexer import Indexer
from crawler.publish.labels import send_removals, settle, while_settled
from crawler.publish.pipelines import Pipelines
from crawler.publish.readers import declare_readers
from crawler.state import files, pages
from crawler.state.completion import decide_removals
from crawler.state.database import Database
from crawler.state.plugins import note_plugins
from crawler.state.runs import Run, finish_run, first_detail, unfinished_runs
from crawler.state.seeds import Seeds
from crawler.stores import open_store
from crawler.stores.store import StoreLostError
from runtime.sql import clock

_RECORDS_AT_ONCE = 500
_POLL_SECONDS = 0.2
_PAUSE_SECONDS = 0.001


async def crawl_folders(settings: Settings, run_ids: Sequence[int], pipelines: Pipelines) -> None:
    """Nothing is downloaded, so it blocks the event loop, and pauses between batches."""
    with Database(settings) as database, closing(DocumentReader(settings)) as documents:
        await _FolderCrawl(settings, database, documents, pipelines).work(run_ids)


class _FolderCrawl:
    """One process's work on some runs, one after another."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        documents: DocumentReader,
        pipelines: Pipelines,
    ) -> None:
        self._settings, self._database = settings, database
        self._documents, self._pipelines = documents, pipelines
        self._indexer = Indexer(settings)
        self._seeds = Seeds(database, settings)
        self._refusals: dict[str, LoginRefusedError] = {}

    async def work(self, run_ids: Sequence[int]) -> None:
        """A seed inside another goes first, so that it takes over its files without a gap."""
        note_plugins(self._database, self._settings, self._seeds, run_ids)
        runs = unfinished_runs(self._database, run_ids)
        for run in sorted(runs, key=lambda run: -len(self._seeds[run.seed_id].url)):
            while unfinished_runs(self._database, [run.id]):
                with self._database.lock(f"folder-{run.seed_id}") as is_ours:
                    if is_ours and unfinished_runs(self._database, [run.id]):
                        settle(self._settings, self._indexer)
                        self._seeds.refresh()
                        with suppress(SeedsChangedError):
                            await self._run(run, self._seeds[run.seed_id])
                            break
                await asyncio.sleep(_POLL_SECONDS)

    async def _run(self, run: Run, seed: CrawlSeed) -> None:
        crawl, problem = self._settings.crawl, None
        if (due_at := files.due_at(self._database, seed)) <= run.due_by:
            try:
                await self._check(run, seed)
                if detail := first_detail(self._database, run, "no_tika"):
                    problem = f"{detail} The next crawl reads the files that were left."
            except (StoreLostError, LoginRefusedError) as error:
                problem = f"Could not crawl {seed.url}: {error}"
            interval = crawl.shortest_interval_days * pages.DAY
            due_at = pages.retry_time(0, crawl) if problem else clock.now() + interval
        with self._database.transaction():
            files.set_due(self._database, seed, due_at)
            finish_run(self._database, run, problem)

    async def _check(self, run: Run, seed: CrawlSeed) -> None:
        settings, database, indexer = self._settings, self._database, self._indexer
        folder = local_folder(seed.url)
        if folder and folder.is_relative_to(settings.data.resolve()):
            raise StoreLostError("It is Findwell's own data folder.")
        host = urls.authority_of(seed.url)
        # Each of its shares would cost one more wrong password.
        if host in self._refusals and settings.crawl.host(host).user:
            raise self._refusals[host]
        reads_all = self._pipelines.wants_every_page
        recorder = FileRecorder(settings, database, self._seeds, indexer, self._pipelines, run)
        if seed.copies_permissions:
            self._prepare_for_readers(seed)
        store = open_store(seed.url, settings, with_permissions=seed.copies_permissions)
        with closing(store):
            reader = FileReader(settings, seed, store, self._documents, indexer, reads_all)
            detector = ChangeDetector(settings, database, self._seeds, run, store, recorder)
            try:
                for _ in detector.queue_changes(indexer, None if reads_all else reader.profile):
                    await asyncio.sleep(_PAUSE_SECONDS)
            except LoginRefusedError as error:
                self._refusals[host] = error
                raise
            await self._read_queued(run, reader, recorder)
            with database.transaction():
                files.note_naming(database, run, seed, store.naming_problem)

        def remove(direct: Indexer) -> None:
            recorder.check_seeds()
            detector.judge_absences()
            with database.transaction():
                decide_removals(database, settings, run)
            send_removals(database, direct)

        while_settled(database, settings, indexer, remove)

    def _prepare_for_readers(self, seed: CrawlSeed) -> None:
        if not declare_readers(self._indexer, seed.options.tenant):
            raise StoreLostError(
                f"Copied permissions go into {COPIED_READERS}, and the declaration of {PAGES} "
                "names another field as Readers."
            )

    async def _read_queued(self, run: Run, reader: FileReader, recorder: FileRecorder) -> None:
        threads = self._settings.documents.workers
        pool, queued = ThreadPoolExecutor(threads, "files"), files.queued(self._database, run)
        batch = Batch[FileOutcome](_RECORDS_AT_ONCE)
        reading: set[Future[FileOutcome]] = set()
        try:
            while True:
                while len(reading) < 2 * threads and (row := next(queued, None)):
                    reading.add(pool.submit(reader.read, row))
                if not reading:
                    return await recorder.record(batch.take(), reader.profile)
                done, reading = wait(reading, _POLL_SECONDS, FIRST_COMPLETED)
                for outcome in (future.result() for future in done):
                    batch.add(outcome, outcome.record)
                if batch.is_due():
                    await recorder.record(batch.take(), reader.profile)
                    await asyncio.sleep(_PAUSE_SECONDS)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
