"""Spiders that write to the crawl state at once. Their pages are made up.

FINDWELL_TEST_SEED replays or varies the random test.
"""

import os
import random
import secrets
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from bench.simulated_spider import SimulatedSpider, page_outcome
from crawler.control.plans import open_runs
from crawler.model.document import SitemapEntry
from crawler.model.outcomes import PAGE, Outcome
from crawler.state import controls, pages
from crawler.state.completion import claim_completion
from crawler.state.database import Database
from runtime.sql.session import BusyError
from support.machines import settings_for
from support.websites import wait_until

A, B, C = ORIGINS = [f"http://{name}.hosts.test" for name in "abc"]
WHOLE_DOMAIN = {"domains": ["hosts.test"], "delay": 0}
WAITING = (
    "SELECT COUNT(*) FROM pg_locks WHERE NOT granted "
    "AND pid IN (SELECT pid FROM pg_stat_activity WHERE datname = current_database())"
)


class Crawl:
    """One run over all three hosts."""

    def __init__(self, settings, stack):
        self.settings, self._stack = settings, stack
        self.pool = stack.enter_context(ThreadPoolExecutor(4))
        self.state = stack.enter_context(Database(settings))

    def open(self, **flags):
        self.run_ids = open_runs(self.settings, [f"{A}/"], WHOLE_DOMAIN | flags, due_only=False)

    def begin(self, **flags):
        """Leaves /1 and /2 of each host waiting."""
        self.open(**flags)
        first = self.spider()
        links = [f"{origin}/{number}" for origin in ORIGINS for number in (1, 2)]
        first.work(lambda lease: page_outcome(lease, links), 1)
        self.state.run("DELETE FROM queue WHERE url_id IN (SELECT id FROM urls WHERE depth = 0)")
        for origin in ORIGINS:
            first.sites.store_robots(origin, "", "")
        assert self.queued() == set(links)

    def spider(self):
        spider = SimulatedSpider(self.settings, self.run_ids, secrets.token_hex(4))
        return self._stack.enter_context(closing(spider))

    def queued(self):
        query = "SELECT url FROM queue JOIN urls ON id = url_id"
        return {url for (url,) in self.state.rows(query)}

    def reasons(self):
        return dict(self.state.rows("SELECT url, reason FROM urls"))

    def counts(self):
        return tuple(self.state.row("SELECT visited, pages FROM runs"))

    def blocked(self, action, *arguments):
        """Starts it, and returns its future once it waits for a lock."""
        before = self.state.value(WAITING)
        future = self.pool.submit(action, *arguments)
        wait_until(lambda: future.done() or self.state.value(WAITING) > before)
        assert not future.done(), future.result()
        return future

    def unblocked(self, action, *arguments):
        future = self.pool.submit(action, *arguments)
        wait_until(lambda: future.done() or self.state.value(WAITING))
        assert future.done()
        return future.result()


@pytest.fixture
def crawl(tmp_path, database):
    settings = settings_for(tmp_path, database)
    settings.crawl.lease_seconds = 3600
    with ExitStack() as stack:
        yield Crawl(settings, stack)


def claim_at(spider, *origins):
    """Leases by URL. Those of other hosts are given back."""
    leases = {lease.url: lease for lease in spider.claim(100)}
    for url in [url for url in leases if not url.startswith(origins)]:
        spider.queue.give_back(leases.pop(url))
    return leases


@contextmanager
def filing(spider, outcome):
    """The page is recorded and acknowledged, in a transaction that is still open."""
    with spider.database.transaction(outcome.lease.url.rpartition("/")[0]):
        spider.file([outcome])
        yield


def test_an_open_transaction_on_one_host_holds_up_no_other(crawl):
    crawl.begin(pages=100)
    one, two = crawl.spider(), crawl.spider()
    leases = claim_at(one, A)
    one.queue.give_back(leases[f"{A}/2"])

    def all_of_a_spiders_steps():
        leases = two.claim(100)
        two.queue.renew()
        assert two.sites.take_turn(B, 1, 60, 0) == 0
        two.sites.pause(C, 60)
        two.queue.give_back(leases.pop())
        two.file([page_outcome(it, [f"{A}/", f"{A}/2", f"{B}/new"]) for it in leases])
        assert pages.pending_removals(two.database) == []
        controls.PaceRecorder(two.database, crawl.run_ids)
        return len(leases)

    with filing(one, page_outcome(leases[f"{A}/1"], [f"{A}/new"])):
        assert crawl.unblocked(all_of_a_spiders_steps) == 3
        assert crawl.counts() == (4, 4)
    assert crawl.counts() == (5, 5)
    assert {f"{A}/2", f"{A}/new", f"{B}/new"} < crawl.queued()


def test_a_link_to_a_busy_host_waits_and_is_queued_once(crawl):
    crawl.begin()
    one, two = crawl.spider(), crawl.spider()
    at_a, others = claim_at(one, A), claim_at(two, B, C)
    linking = page_outcome(others[f"{B}/1"], [f"{B}/own", f"{A}/new"])
    with filing(one, page_outcome(at_a[f"{A}/1"], [f"{A}/new"])):
        done = crawl.blocked(two.file, [linking, page_outcome(others[f"{C}/1"])])
        # It has undone what it began at B, and has not left C waiting.
        assert f"{B}/own" not in crawl.reasons() and crawl.reasons()[f"{C}/1"] == "indexed"
    done.result()
    linked = "SELECT url FROM links LEFT JOIN urls ON id = target WHERE source = ?"
    assert set(crawl.state.rows(linked, linking.lease.url_id)) == {(f"{B}/own",), (f"{A}/new",)}
    assert {f"{B}/own", f"{A}/new"} < crawl.queued() and crawl.counts() == (4, 4)


@pytest.mark.parametrize("reason", ["indexed", "moved", "canonical"])
def test_a_url_that_its_host_finishes_meanwhile_is_not_queued_again(crawl, reason):
    crawl.begin()
    known, one, two = f"{A}/known", crawl.spider(), crawl.spider()
    pages.ensure_url(crawl.state, known, 1)
    at_a, at_b = claim_at(one, A)[f"{A}/1"], claim_at(two, B, C)[f"{B}/1"]
    linking = page_outcome(at_b, [known])
    leading_there = linking if reason == "indexed" else Outcome(at_b, reason, target=known)
    with one.database.transaction(A):
        done = crawl.blocked(two.file, [leading_there])
        one.file([page_outcome(at_a, [known])])
        assert [lease.url for lease in one.work(page_outcome, 100)] == [known]
    done.result()
    assert crawl.reasons()[f"{B}/1"] == reason and known not in crawl.queued()


def test_of_two_hosts_copies_only_one_is_the_original(crawl):
    crawl.begin()
    one, two = crawl.spider(), crawl.spider()
    original = page_outcome(claim_at(one, A)[f"{A}/1"], content="alike")
    copy = page_outcome(claim_at(two, B)[f"{B}/1"], content="alike")
    with filing(one, original):
        done = crawl.blocked(two.file, [copy])
    done.result()
    assert [crawl.reasons()[f"{it}/1"] for it in (A, B)] == ["indexed", "duplicate"]


def test_two_hosts_cannot_both_lease_the_rest_of_a_budget(crawl):
    crawl.begin(pages=3)
    one, two = crawl.spider(), crawl.spider()
    with one.database.transaction(*ORIGINS[:2]):
        leases = one.claim(2)
        assert len(leases) == 2 and crawl.unblocked(two.claim, 100) == []
    one.file([page_outcome(lease) for lease in leases])
    assert two.claim(100) == [] and crawl.queued() == set()
    assert Counter(crawl.reasons().values()) == {"indexed": 3, "over_budget": 4, None: 1}


def test_a_turn_goes_to_one_spider_and_a_new_pause_holds(crawl):
    crawl.begin()
    one, two = crawl.spider(), crawl.spider()
    with one.database.transaction(A, B):
        assert one.sites.take_turn(A, 1, 60, 0) == 0
        one.sites.pause(B, 60)
        waits = [
            crawl.blocked(spider.sites.take_turn, origin, 1, 60, 0)
            for spider, origin in ((two, A), (crawl.spider(), B))
        ]
    assert [wait.result() for wait in waits] == [60, 60]


def test_what_concerns_the_whole_state_waits_for_every_host(crawl):
    crawl.begin()
    one, two = crawl.spider(), crawl.spider()
    lease = claim_at(one, A)[f"{A}/1"]
    with filing(one, page_outcome(lease, [f"{A}/new"])):
        stopped = crawl.blocked(two.database.transact, [], crawl.queued)
    assert f"{A}/new" in stopped.result()
    with one.database.transaction():
        paused = crawl.blocked(two.sites.pause, B, 60)
    paused.result()


def test_a_transaction_is_widened_when_it_asks_for_too_much(crawl):
    with Database(crawl.settings) as state, Database(crawl.settings) as other:
        with state.transaction("first"):
            assert [state.hold(key) for key in ("first", "later", "later")] == [False, True, True]
            with pytest.raises(BusyError), other.transaction("other"):
                other.hold("later")
        attempts = []

        def greedy():
            attempts.append(state.value("SELECT is_paused FROM steering"))
            state.run("UPDATE steering SET is_paused = 1")
            state.hold(*map(str, range(1000)))
            return crawl.state.value(
                "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND database = "
                "(SELECT oid FROM pg_database WHERE datname = current_database())"
            )

        assert state.transact(["first"], greedy) == 1 and attempts == [0, 0]


def tangled_web(seed):
    """Every kind of outcome, with most links leading to other hosts."""
    addresses = [f"{origin}/{number}" for origin in ORIGINS for number in range(40)]

    def visit(lease):
        chance = random.Random(f"{seed} {lease.url}")
        links, kind = chance.sample(addresses, 4), chance.random()
        if lease.kind != PAGE:
            return Outcome(lease, "listing", listed=[SitemapEntry(it, None) for it in links])
        if lease.url not in addresses or kind < 0.6:
            return page_outcome(lease, links)
        if kind < 0.7:
            return page_outcome(lease, links, content=f"copy {chance.randrange(3)}")
        if kind < 0.8:
            return Outcome(lease, "moved", target=f"{links[0]}-moved")
        if kind < 0.9:
            return Outcome(lease, "noindex", links=page_outcome(lease, links).links)
        if lease.attempt == 1:
            return Outcome(lease, "timeout", may_retry=True)
        return Outcome(lease, "not_found")

    return visit


def crawled(crawl, visit, spiders):
    """All that does not depend on the order of the visits."""

    def work(owner):
        visits = []
        with closing(SimulatedSpider(crawl.settings, crawl.run_ids, owner)) as spider:
            runs = list(spider.runs.values())
            try:
                while not is_over.is_set():
                    visits += [lease.url for lease in spider.work(visit, 5)]
                    spider.queue.renew()
                    if claim_completion(spider.database, crawl.settings, spider.seeds, runs, owner):
                        break
            finally:
                is_over.set()
        return visits

    crawl.settings.crawl.retry_seconds = 0
    crawl.open(depth=50)
    is_over = threading.Event()
    visits = Counter(url for each in crawl.pool.map(work, map(str, range(spiders))) for url in each)
    assert crawl.queued() == set()
    rows = crawl.state.rows
    pairs = "links JOIN urls AS s ON s.id = source LEFT JOIN urls AS t ON t.id = target"
    return {
        "visits": visits,
        "counts": crawl.counts(),
        "verdicts": Counter(crawl.reasons().values()),
        "originals": Counter(it for (it,) in rows("SELECT record_hash FROM urls")),
        "links": {tuple(row) for row in rows(f"SELECT s.url, t.url FROM {pairs}")},
    }


def test_four_spiders_end_with_what_one_does_on_sqlite(crawl, tmp_path):
    seed = os.environ.get("FINDWELL_TEST_SEED", "1")
    with ExitStack() as stack:
        alone = crawled(Crawl(settings_for(tmp_path / "alone"), stack), tangled_web(seed), 1)
    assert len(alone["visits"]) > 30
    assert crawled(crawl, tangled_web(seed), 4) == alone
