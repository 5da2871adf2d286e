"""Stores links, and decides which of the URLs that a crawl comes across enter the queue."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from conf.crawl import CrawlSettings
from crawler.model import urls
from crawler.model.document import Link, SitemapEntry
from crawler.model.outcomes import PAGE, SITEMAP
from crawler.model.spider_traps import endless_sign, shape_of
from crawler.state import pages
from crawler.state.database import Database
from crawler.state.runs import Run, depth_limit
from crawler.state.seeds import Seeds
from runtime.sql.driver import Row

_TEXTS_PER_LINK = 3
_ANCHOR_CHARACTERS = 100
_EXITS = 200
_CACHED_IDS = 100_000


class Frontier:
    """The edge of a site crawl. Use it within `writing`, inside a transaction."""

    def __init__(self, database: Database, seeds: Seeds, settings: CrawlSettings) -> None:
        self._database = database
        self._seeds = seeds
        self._settings = settings
        self._is_skipped = urls.extension_matcher(settings.skipped_extensions)
        self._seeds_version = seeds.version
        self._room = 0
        self.normalise = urls.normaliser(settings.ignored_parameters)
        self._ids: dict[str, int | None] = {}

    @contextmanager
    def writing(self, *, count_queue: bool) -> Iterator[None]:
        """Should the transaction be undone, so is what this remembers of it."""
        self._seeds.refresh()
        self._drop_stale_ids()
        if len(self._ids) > _CACHED_IDS:
            self._ids.clear()
        if count_queue:
            self._room = self._count_room()
        cached, room = len(self._ids), self._room
        try:
            yield
        except BaseException:
            self._room = room
            while len(self._ids) > cached:
                self._ids.popitem()
            raise

    def _count_room(self) -> int:
        cap = self._settings.queue_length
        # Counting the queue takes a scan, and the number of known URLs bounds it.
        known = self._database.value("SELECT MAX(id) FROM urls") or 0
        waiting = known if known < cap // 2 else self._database.value("SELECT COUNT(*) FROM queue")
        return int(cap - waiting)

    def id_of(self, url: str) -> int | None:
        """The id of a URL as a page spelled it; None if it is in no seed's scope."""
        self._drop_stale_ids()
        if url not in self._ids:
            self._ids[url] = self._find_id(url)
        return self._ids[url]

    def store_links(self, source: int, links: Iterable[Link], open_address: str | None) -> None:
        """A page that needed no login is shared with lookups, which also want its other links."""
        texts: dict[int, list[str]] = {}
        exits = []
        for url, text, nofollow in links:
            if nofollow:
                continue
            if not (target := self.id_of(url)):
                exits.append((url, text[:_ANCHOR_CHARACTERS]))
            elif target != source:
                known = texts.setdefault(target, [])
                if text and len(known) < _TEXTS_PER_LINK:
                    known.append(text[:_ANCHOR_CHARACTERS])
        self._database.run("DELETE FROM links WHERE source = ?", source)
        rows = [(source, target, "\n".join(texts[target])) for target in sorted(texts)]
        self._database.run_many("INSERT INTO links VALUES (?, ?, ?)", rows)
        self._database.run("DELETE FROM shared_pages WHERE url_id = ?", source)
        if open_address:
            shared = (source, open_address, json.dumps(exits[:_EXITS]))
            self._database.run("INSERT INTO shared_pages VALUES (?, ?, ?)", *shared)

    def follow_links(self, run: Run, source: int, depth: int) -> None:
        """Offer the stored links of a page at this depth."""
        is_limited = self._seeds[run.seed_id].options.depth is not None
        sources = [(source, depth)]
        while sources:
            source, depth = sources.pop()
            for page in self._database.rows(
                "SELECT urls.* FROM links JOIN urls ON id = target WHERE source = ? AND (depth > ? "
                "OR (queued_run < ? AND COALESCE(due_at, 0) <= ?)) ORDER BY target",
                *(source, depth + 1, run.id, run.due_by),
            ):
                if not self._is_for(run, page):
                    continue
                page = pages.hold_url(self._database, page)
                self._offer(run, page, depth + 1)
                # Downloads overtake each other, so a shorter way may turn up after the visit.
                if is_limited and page["queued_run"] == run.id and page["depth"] > depth + 1:
                    sources.append((page["id"], depth + 1))

    def offer(
        self, run: Run, page: Row, depth: int, *, hops: int = 0, listed: bool = False
    ) -> None:
        """Queue the URL, unless this run has it already or there is a reason against it."""
        if self._is_for(run, page):
            page = pages.hold_url(self._database, page)
            self._offer(run, page, depth, hops=hops, listed=listed)

    def _is_for(self, run: Run, page: Row) -> bool:
        """Asked first, so that a link out of the run's scope waits for no other host."""
        is_robots = page["url"] == f"{page['origin']}/robots.txt"  # even if a page links to it
        return not is_robots and self._seeds[run.seed_id].scope.allows(page["url"])

    def _offer(
        self, run: Run, page: Row, depth: int, *, hops: int = 0, listed: bool = False
    ) -> None:
        if page["kind"] != PAGE:
            return
        if depth < page["depth"]:
            self._database.update("urls", page["id"], depth=depth)
        if page["queued_run"] >= run.id or (page["due_at"] or 0) > run.due_by:
            return
        if not self._seeds.owner(page["url"]):
            return
        if refusal := self._refusal(run, page, min(depth, page["depth"]), listed):
            reason, detail = refusal
            is_told = page["judged_run"] == run.id and page["reason"] == reason
            if page["record_id"] is None and not is_told:
                verdict = {"reason": reason, "detail": detail, "judged_run": run.id}
                self._database.update("urls", page["id"], **verdict, due_at=None)
        else:
            self.enqueue(run, page, min(depth, page["depth"]), hops=hops)

    def offer_listed(self, run: Run, entries: Iterable[SitemapEntry]) -> None:
        """A sitemap's pages count as one link from the seed. A newer date makes one due.

        So does being new, for another seed on the same host, whose next run takes it up.
        """
        for url, modified in entries:
            if id := self.id_of(url):
                self._database.hold(urls.origin_of(self.normalise(url) or url))
                changed_at = min(modified.timestamp(), run.started_at) if modified else 0
                self._database.run(
                    "UPDATE urls SET due_at = 0, depth = CASE depth WHEN 0 THEN 0 ELSE 1 END "
                    "WHERE id = ? AND queued_run < ? AND (checked_at < ? OR reason IS NULL)",
                    *(id, run.id, changed_at),
                )
                self.offer(run, pages.load_url(self._database, id), 1, listed=True)

    def offer_sitemap(self, run: Run, address: str, hops: int = 0) -> None:
        seed, url = self._seeds[run.seed_id], self.normalise(address)
        if not url or not depth_limit(seed) or not seed.scope.has_host(url) or url in seed.trail:
            return
        self._database.hold(urls.origin_of(url))
        page = pages.load_url(self._database, pages.ensure_url(self._database, url, seed.id))
        if page["record_id"] is None:
            self._database.update("urls", page["id"], kind=SITEMAP, depth=0)
            if page["queued_run"] != run.id and self._room > 0:
                self.enqueue(run, page, 0, hops=hops)

    def enqueue(
        self, run: Run, page: Row, priority: int, *, hops: int = 0, address: str | None = None
    ) -> None:
        """The transaction must hold the page's origin."""
        entry = {"priority": priority, "hops": hops, "address": address}
        pages.enqueue(self._database, page["id"], page["origin"], run.id, **entry)
        self._database.run(
            "INSERT INTO sites (origin) VALUES (?) ON CONFLICT DO NOTHING", page["origin"]
        )
        self._database.update("urls", page["id"], queued_run=run.id)
        self._room -= 1

    def _drop_stale_ids(self) -> None:
        if self._seeds_version != self._seeds.version:
            self._seeds_version = self._seeds.version
            self._ids.clear()

    def _find_id(self, address: str) -> int | None:
        url = self.normalise(address)
        seed = url and len(url) <= urls.MAX_URL_CHARACTERS and self._seeds.owner(url)
        return pages.ensure_url(self._database, url, seed.id) if url and seed else None

    def _refusal(self, run: Run, page: Row, depth: int, listed: bool) -> tuple[str, str] | None:
        url = page["url"]
        if depth > depth_limit(self._seeds[run.seed_id]):
            return "too_deep", f"{depth} links from the seed"
        if depth and self._is_skipped(url):
            return "skipped_type", ""
        if not listed and (sign := endless_sign(url, depth, self._settings.endless)):
            return "endless", sign
        if self._room <= 0:
            return "queue_full", ""
        is_new = not page["queued_run"] and not listed
        if is_new and (shape := shape_of(url)) and not self._take_variant(shape):
            return "endless", f"more than {self._settings.endless.variants:,} URLs like {shape}"
        return None

    def _take_variant(self, shape: str) -> bool:
        return bool(
            self._database.run(
                "INSERT INTO shapes VALUES (?, 1) ON CONFLICT (shape) "
                "DO UPDATE SET taken = shapes.taken + 1 WHERE shapes.taken < ?",
                *(shape, self._settings.endless.variants),
            )
        )
