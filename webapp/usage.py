"""Counts requests and searches. A request only adds to memory; a thread does the writing."""

import logging
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from datetime import UTC, datetime

import msgspec

from conf.server_state import server_state
from conf.settings import Settings, SettingsError
from findwell import SearchCount, SearchCounts, SearchRequest, SearchResponse

BUCKETS_MS = (1, 2.5, 5, 10, 25, 50, 100, 250, 1000, 10_000)
_SAVE_SECONDS = 10
_MOST_UNSAVED = 100_000
_PHRASES_PER_TENANT = 10_000
_PHRASE_CHARACTERS = 200
# One statement for all rows, since Python would have to win the GIL back after each.
_ADD = """
    INSERT INTO searches
    SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
        json_extract(value, '$[3]'), ? FROM json_each(?) WHERE true
    ON CONFLICT DO UPDATE
    SET count = count + excluded.count, total = excluded.total, last_at = excluded.last_at
"""
_TRIM = """
    DELETE FROM searches WHERE tenant = ?1 AND phrase IN (SELECT phrase FROM searches
    WHERE tenant = ?1 ORDER BY count DESC, last_at DESC LIMIT -1 OFFSET ?2)
"""
log = logging.getLogger("findwell")


class Usage:
    def __init__(self, settings: Settings) -> None:
        self.started_at = time.time()
        self.counts_phrases = settings.web.count_searches
        self.requests: defaultdict[str, int] = defaultdict(int)
        self.refusals: defaultdict[tuple[int, str], int] = defaultdict(int)
        self.searches_by_bucket = [0] * (len(BUCKETS_MS) + 1)
        self.search_ms = 0.0
        self.empty_searches = 0
        self._settings = settings
        self._unsaved: deque[tuple[str, str, int]] = deque(maxlen=_MOST_UNSAVED)
        self._saving = threading.Lock()
        threading.Thread(target=self._keep_saving, name="usage", daemon=True).start()

    def note_search(self, tenant: str, asked: SearchRequest, found: SearchResponse) -> None:
        self.searches_by_bucket[bisect_left(BUCKETS_MS, found.took_ms)] += 1
        self.search_ms += found.took_ms
        self.empty_searches += not found.total
        if self.counts_phrases and asked.counted and not asked.offset:
            self._unsaved.append((tenant, asked.phrase[:_PHRASE_CHARACTERS], found.total))

    def search_counts(self, tenant: str, limit: int) -> SearchCounts:
        self.save()
        query = (
            "SELECT phrase, count, total, last_at FROM searches WHERE tenant = ? "
            "AND (total = 0) = ? ORDER BY count DESC, last_at DESC LIMIT ?"
        )
        with server_state(self._settings.data) as connection:
            frequent, found_nothing = (
                [_search_count(*row) for row in connection.execute(query, (tenant, empty, limit))]
                for empty in (False, True)
            )
        return SearchCounts(frequent=frequent, found_nothing=found_nothing)

    def forget(self, tenant: str) -> None:
        self.save()
        with server_state(self._settings.data) as connection:
            connection.execute("DELETE FROM searches WHERE tenant = ?", [tenant])

    def save(self) -> None:
        with self._saving:
            searches = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
            counts = Counter((tenant, phrase) for tenant, phrase, _ in searches)
            totals = {(tenant, phrase): total for tenant, phrase, total in searches}
            rows = [
                (tenant, " ".join(phrase.lower().split()), count, totals[tenant, phrase])
                for (tenant, phrase), count in counts.items()
                if phrase.strip()
            ]
            now = time.time()
            with server_state(self._settings.data) as connection:
                connection.execute(_ADD, (now, msgspec.json.encode(rows).decode()))
                oldest = now - self._settings.web.search_count_days * 86400
                connection.execute("DELETE FROM searches WHERE last_at < ?", [oldest])
                for tenant in {row[0] for row in rows}:
                    connection.execute(_TRIM, (tenant, _PHRASES_PER_TENANT))

    def save_quietly(self) -> None:
        try:
            if self._unsaved:
                self.save()
        except SettingsError as error:
            log.warning("Some search counts are lost. %s", error)

    def _keep_saving(self) -> None:
        while True:
            time.sleep(_SAVE_SECONDS)
            self.save_quietly()


def _search_count(phrase: str, count: int, total: int, last_at: float) -> SearchCount:
    last = datetime.fromtimestamp(int(last_at), UTC)
    return SearchCount(phrase=phrase, count=count, total=total, last=last)
