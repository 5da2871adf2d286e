"""Stores what a site crawl found, and keeps the rule on what removes a record."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from conf.crawl import CrawlSettings
from crawler.extract.interstitials import has_new_interstitial_words, leads_to_interstitial
from crawler.model import urls
from crawler.model.outcomes import MAX_HOPS, PAGE, SITEMAP, Lease, Outcome, backoff_seconds
from crawler.model.reasons import GONE, REDIRECTS, REMOVING, describe
from crawler.model.scope import landing_root
from crawler.model.seed import CrawlSeed
from crawler.publish import batches
from crawler.publish.indexer import Upsert
from crawler.state import labels, pages, repeats
from crawler.state.database import Database
from crawler.state.frontier import Frontier
from crawler.state.queue import Queue
from crawler.state.runs import Run
from crawler.state.seeds import Seeds
from crawler.state.sites import Sites
from findwell import Record
from runtime.sql.driver import Row

Recorded = list[tuple[Lease, Upsert | None]]
_DETAIL_CHARACTERS = 2200


class Recorder:
    """Turns outcomes into verdicts, links, newly queued URLs and the records to send."""

    def __init__(
        self, database: Database, seeds: Seeds, sites: Sites, queue: Queue, settings: CrawlSettings
    ) -> None:
        self._database = database
        self._seeds = seeds
        self._sites = sites
        self._queue = queue
        self._settings = settings
        self._frontier = Frontier(database, seeds, settings)
        self._runs: Collection[Run] = ()

    def record(self, outcomes: Sequence[Outcome], runs: dict[int, Run]) -> Recorded:
        """The leases of those that were stored, each with the record to send, if any.

        Such a URL stays leased until `acknowledge`. Nothing is stored while a change of the seeds
        has yet to reach stored pages.
        """
        self._runs = runs.values()
        is_counted = False

        def write(group: list[Outcome]) -> Recorded:
            nonlocal is_counted
            with self._frontier.writing(count_queue=not is_counted):
                is_counted = True
                return self._record_all(group, runs) if self._seeds.is_settled else []

        groups = self._database.write_by_origin(outcomes, lambda it: _origin(it.lease), write)
        return [each for group in groups for each in group]

    def acknowledge(self, sent: Sequence[tuple[Lease, Upsert]]) -> None:
        def write(group: list[tuple[Lease, Upsert]]) -> None:
            batches.acknowledge(self._database, [upsert for _, upsert in group])
            for lease, upsert in group:
                if upsert.result == "lost":
                    self._queue.give_back(lease)
                else:
                    self._queue.complete(lease, is_page=upsert.is_held)

        self._database.write_by_origin(sent, lambda it: _origin(it[0]), write)

    def _record_all(self, outcomes: Sequence[Outcome], runs: dict[int, Run]) -> Recorded:
        recorded: Recorded = []
        by_site = defaultdict(list)
        pages.hold_digests(self._database, (it.digest for it in outcomes if it.digest))
        for given in outcomes:
            # Recording changes it, and the transaction may be repeated.
            outcome = replace(given, record=given.record and dict(given.record))
            lease = outcome.lease
            by_site[_origin(lease)].append(outcome)
            is_ours = lease.run_id in runs and self._queue.holds(lease)
            recorded.append((lease, self._record(outcome, runs[lease.run_id]) if is_ours else None))
        for origin, visits in by_site.items():
            self._sites.observe(origin, visits)
        batches.note_labels(self._database, [upsert for _, upsert in recorded if upsert])
        return recorded

    def _record(self, outcome: Outcome, run: Run) -> Upsert | None:
        lease = outcome.lease
        if outcome.may_retry and lease.attempt < self._settings.attempts:
            pause = backoff_seconds(self._settings, lease.attempt)
            self._queue.give_back(lease, after=pause, was_tried=True)
            return None
        if lease.url in self._seeds[run.seed_id].trail:
            self._database.hold()  # it may move the seed's scope
        page = pages.load_url(self._database, lease.url_id)
        if outcome.reason in REDIRECTS:
            self._record_redirect(outcome, page, run)
            return None
        if lease.kind == PAGE and lease.labels != self._seeds.labels_for(lease.url):
            self._queue.give_back(lease)
            return None
        if not (owner := self._seeds.owner(lease.url)) and lease.kind == PAGE:
            outcome = Outcome(lease, "out_of_scope")
        if lease.url in self._seeds[run.seed_id].trail:
            self._arrive(outcome, run)
        if (
            outcome.is_interstitial
            and page["record_id"]
            and has_new_interstitial_words(page["digest"], outcome.digest)
        ):
            outcome = Outcome(lease, "gate")
        if owner and (outcome.record or (outcome.links and not page["record_id"])):
            page = self._label(page, owner, outcome.record)
        upsert = self._record_page(outcome, page, run)
        self._discover(outcome, page, run)
        return upsert

    def _label(self, page: Row, owner: CrawlSeed, record: Record | None) -> Row:
        """Note who may read the page, and so the texts of its links."""
        columns = labels.columns(owner, labels.groups_of(record) if record else None)
        if all(page[name] == value for name, value in columns.items()):
            return page
        stale_id = page["stale_id"] or page["record_id"]
        pages.update(self._database, page["id"], **columns, anchors=None, stale_id=stale_id)
        return pages.load_url(self._database, page["id"]) if page["anchors"] else page

    def _record_page(self, outcome: Outcome, page: Row, run: Run) -> Upsert | None:
        if outcome.reason == "unchanged":
            self._judge(outcome, page, run)
            is_known = page["record_hash"] is not None  # or withdrawn since the lease was taken
            return Upsert(page["record_id"], page["record_hash"] or "", None, is_known, page["id"])
        same_as = self._frontier.id_of(outcome.target) if outcome.target else None
        if outcome.record and outcome.digest:
            original = pages.find_original(self._database, outcome.digest, page)
            if not original:
                return self._announce(outcome, page, run)
            outcome.reason, outcome.detail, same_as = "duplicate", original["url"], original["id"]
        read: dict[str, object] = {}
        if same_as:
            read = {"digest": outcome.digest, "etag": None, "modified": None}
        if outcome.reason == "duplicate" and page["record_id"] and self._is_read_alike(page):
            # An outage can make all pages alike, so `completion` sees how many have turned.
            outcome.reason, outcome.links = "placeholder", None
            read["moved_at"] = page["moved_at"] or run.started_at
        if outcome.reason in GONE and page["record_id"]:  # its links stay as long as its record
            read |= {"etag": None, "modified": None}
            outcome.links = outcome.links if outcome.reason == "noindex" else None
        if outcome.reason in REMOVING:
            pages.withdraw_record(self._database, page, run.id)
        self._judge(outcome, page, run, same_as=same_as, **read)
        # A page that is not to be indexed spends the budget too, since its links lead on.
        self._queue.complete(outcome.lease, is_page=outcome.reason in ("noindex", "dropped"))
        if same_as and outcome.reason == "canonical":
            named = pages.load_url(self._database, same_as)
            self._frontier.offer(run, named, page["depth"], hops=outcome.lease.hops + 1)
        return None

    def _is_read_alike(self, page: Row) -> bool:
        """Whether a change in the page is the site's doing, and not that of edited settings."""
        owner = self._seeds.owner(page["url"])
        return bool(owner and owner.profile == page["profile"])

    def _announce(self, outcome: Outcome, page: Row, run: Run) -> Upsert:
        assert outcome.record
        record = outcome.record
        if page["page_rank"] is not None:
            record["PageRank"] = page["page_rank"]
        if page["anchors"]:
            record["Anchors"] = json.loads(page["anchors"])
        owner = self._seeds.owner(page["url"]) or self._seeds[run.seed_id]
        columns = self._verdict(outcome, page, run) | {
            "seed_id": owner.id,
            "profile": owner.profile,
            "digest": outcome.digest,
            "etag": outcome.etag,
            "modified": outcome.modified,
            "blocks": repeats.encode(outcome.blocks),
        }
        return batches.announce(self._database, run, page, record, outcome.notes, columns)

    def _record_redirect(self, outcome: Outcome, page: Row, run: Run) -> None:
        """A redirect removes nothing by itself; `completion` sees whether the page has moved."""
        lease = outcome.lease
        self._queue.complete(lease, is_page=False)
        address = outcome.target or ""
        url = self._frontier.normalise(address)
        is_start = lease.url in self._seeds[run.seed_id].trail
        if lease.hops >= MAX_HOPS:
            self._judge(Outcome(lease, "redirect_loop", url or ""), page, run)
        elif url and (page["record_id"] or is_start) and leads_to_interstitial(lease.url, url):
            self._judge(Outcome(lease, "gate", url.partition("?")[0]), page, run)
        elif url == lease.url:  # to set a cookie, or to add a session parameter
            self._frontier.enqueue(run, page, page["depth"], hops=lease.hops + 1, address=address)
        elif lease.kind == SITEMAP:
            self._judge(Outcome(lease, outcome.reason, url or ""), page, run)
            self._frontier.offer_sitemap(run, address, lease.hops + 1)
        else:
            if url and is_start:
                self._extend_trail(run, url, is_permanent=outcome.reason == "moved")
            self._follow_redirect(outcome, page, run, url)

    def _follow_redirect(self, outcome: Outcome, page: Row, run: Run, url: str | None) -> None:
        target_id = self._frontier.id_of(url) if url else None
        outcome.detail = url or "not to a web address"
        outcome.detail += "" if target_id or not url else " (out of scope)"
        moved_at = (page["moved_at"] or run.started_at) if outcome.reason == "moved" else None
        columns = {"same_as": target_id, "moved_at": moved_at, "etag": None, "modified": None}
        self._judge(outcome, page, run, **columns)
        self._discover(outcome, page, run)
        if not target_id:
            return
        target = pages.hold_url(self._database, pages.load_url(self._database, target_id))
        hops = outcome.lease.hops + 1
        if target["judged_run"] == run.id and target["reason"] in REDIRECTS:
            # Either a circle, which the hops will end, or a cookie has changed its answer.
            self._frontier.enqueue(run, target, page["depth"], hops=hops)
        else:
            self._frontier.offer(run, target, page["depth"], hops=hops)

    def _extend_trail(self, run: Run, url: str, *, is_permanent: bool) -> None:
        """Once a seed has pages, only a permanent redirect can lead it somewhere new."""
        seed = self._seeds[run.seed_id]
        is_welcome = not pages.has_records(self._database, seed.id) or (
            is_permanent and not seed.scope.allows(url)
        )
        if is_welcome and url not in seed.trail:
            self._seeds.move(seed, trail=[*seed.trail, url])

    def _arrive(self, outcome: Outcome, run: Run) -> None:
        """The seed's redirects have ended: settle the scope there, and look for sitemaps."""
        seed, url = self._seeds[run.seed_id], outcome.lease.url
        root = landing_root(seed.url, url)
        if outcome.links is not None and root not in seed.roots:
            earlier = seed.roots if pages.has_records(self._database, seed.id) else []
            self._seeds.land(seed, [*earlier, root])
        origin = urls.origin_of(url)
        usual = [f"{origin}/sitemap.xml", f"{root}sitemap.xml"]
        rules = self._sites.fresh_rules(origin, 0)
        for sitemap in (rules and rules.sitemaps) or usual:
            self._frontier.offer_sitemap(run, origin + sitemap if sitemap[:1] == "/" else sitemap)

    def _discover(self, outcome: Outcome, page: Row, run: Run) -> None:
        if outcome.links is not None:
            self._frontier.store_links(page["id"], outcome.links, outcome.open_address)
        for sitemap in outcome.sitemaps:
            if outcome.lease.hops < MAX_HOPS:  # indexes may nest without end
                self._frontier.offer_sitemap(run, sitemap, outcome.lease.hops + 1)
        for each in self._runs:  # seeds may overlap or share a sitemap, and one visit serves all
            scope = self._seeds[each.seed_id].scope
            if page["kind"] == PAGE and (each == run or scope.allows(page["url"])):
                self._frontier.follow_links(each, page["id"], page["depth"])
            if outcome.listed and scope.has_host(page["url"]):
                self._frontier.offer_listed(each, outcome.listed)

    def _judge(self, outcome: Outcome, page: Row, run: Run, **columns: object) -> None:
        pages.update(self._database, page["id"], **self._verdict(outcome, page, run) | columns)

    def _verdict(self, outcome: Outcome, page: Row, run: Run) -> dict[str, object]:
        verdict: dict[str, object] = {
            "reason": outcome.reason,
            "detail": outcome.detail[:_DETAIL_CHARACTERS],
            "judged_run": run.id,
            "same_as": None,
            "moved_at": None,
            "attempts": 0,
        }
        if describe(outcome.reason).group == "failed":
            attempts = page["attempts"] + outcome.lease.attempt
            verdict |= {"attempts": attempts, "due_at": pages.retry_time(attempts, self._settings)}
        else:
            changed = outcome.reason == "listing" or outcome.digest not in (None, page["digest"])
            verdict |= pages.next_check(page, changed, self._settings)
        return verdict


def _origin(lease: Lease) -> str:
    return urls.origin_of(lease.url)
