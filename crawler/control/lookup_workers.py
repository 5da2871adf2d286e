"""Starts crawler processes while lookups wait for one, and has ended lookups expire."""

import logging
import subprocess
import threading
import time

from conf.settings import Settings, SettingsError
from crawler.control.processes import LOG_NAME, spawn_spider, stop_spiders
from crawler.model.seed_options import lookup_seeds
from crawler.state.database import Database
from crawler.state.lookups import broker, expiry
from runtime.errors import StorageError
from runtime.sql.driver import DatabaseUnavailableError

_WATCH_SECONDS = 0.2
_IDLE_SECONDS = 60
_EXPIRY_SECONDS = 60
_OUTAGE_PAUSE_SECONDS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 5

logger = logging.getLogger(__name__)


class LookupSupervisor:
    """Keeps up to `workers` crawlers, in a thread. Each ends when idle, or with this process."""

    def __init__(self, settings: Settings, workers: int) -> None:
        lookup_seeds(settings)  # a mistake in them should stop the start
        self._settings = settings
        self._workers = workers
        self._crawlers: list[subprocess.Popen[bytes]] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name="lookups", daemon=True)
        self.failures = 0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _work(self) -> None:
        while not self._stop.is_set():
            try:
                with Database(self._settings) as database:
                    self._watch(database)
            except DatabaseUnavailableError:  # the scheduler and the routes say so
                self._stop.wait(_OUTAGE_PAUSE_SECONDS)
            except (SettingsError, StorageError, OSError) as error:
                logger.error("Lookups cannot go on: %s", error)
                self._stop.wait(_IDLE_SECONDS)
        stop_spiders(self._crawlers)

    def _watch(self, database: Database) -> None:
        resume_at = expire_at = 0.0
        while not self._stop.wait(_WATCH_SECONDS):
            for crawler in [each for each in self._crawlers if each.poll() is not None]:
                self._crawlers.remove(crawler)
                crawler.communicate()
                if crawler.returncode > 0:
                    self.failures += 1
                    resume_at = time.monotonic() + _PAUSE_AFTER_FAILURE_SECONDS
                    logger.error(
                        "A lookup's crawler failed. See %s", self._settings.data / LOG_NAME
                    )
            if time.monotonic() > expire_at and not expiry.expire(database, self._settings.lookup):
                expire_at = time.monotonic() + _EXPIRY_SECONDS
            has_room = len(self._crawlers) < self._workers and time.monotonic() > resume_at
            if has_room and broker.has_work_for_crawlers(database):
                options = {"idle": str(_IDLE_SECONDS), "supervised": "1"}
                self._crawlers.append(spawn_spider(self._settings, "lookup", options))
