"""What becomes of lookups that ended long ago."""

from dataclasses import replace

import pytest

from crawler.control.lookup_workers import LookupSupervisor
from crawler.control.plans import open_runs
from crawler.model.similarity import QueryScorer
from crawler.state import controls
from crawler.state.database import SCHEMA, Database
from crawler.state.lookups import expiry, lookups, posts
from crawler.state.lookups.frontier import CandidateLink, LookupFrontier
from crawler.state.lookups.sites import LookupSites
from crawler.state.pages import DAY
from findwell import Find
from runtime.sql.session import Session
from support.machines import settings_for
from support.websites import wait_until


@pytest.fixture
def settings(tmp_path):
    return settings_for(tmp_path)


def worked(state, settings, query, *, post_id=None, finds=1):
    """A running lookup that has tried a page."""
    lookups.create(state, settings.lookup, QueryScorer(query), post_id=post_id, is_private=False)
    [lookup] = lookups.select(state, "query = ?", query)
    frontier, link = LookupFrontier(state, settings), CandidateLink("http://a.test/", 1)
    frontier.add(lookup, [link])
    frontier.count_page(lookup, link)
    for number in range(finds):
        lookups.add_find(state, lookup.id, Find(f"http://a.test/{number}", "", 1 - number / 99, ""))
    return lookup.id


def pass_days(state, days):
    state.run("UPDATE lookups SET ended_at = ended_at - ?", days * DAY)


def queries(state):
    return {lookup.query for lookup in lookups.select(state, "id > 0")}


def owners(state, table):
    return {id for (id,) in state.rows(f"SELECT lookup_id FROM {table}")}


def test_an_ended_lookup_expires_and_a_post_keeps_what_it_shows(settings):
    with Database(settings) as state:
        post = posts.add(state, posts.Thread(0, False, b"", None), "", "lookup: posted", None)
        posted = worked(state, settings, "posted", post_id=post, finds=60)
        ids = {it: worked(state, settings, it) for it in ("old", "young", "running", "restarted")}
        shown = lookups.finds_of(state, [posted])
        for id in (posted, ids["old"], ids["restarted"]):
            lookups.end(state, id, lookups.FINISHED)
        pass_days(state, 2)
        lookups.halt(state, "young")
        lookups.start(state, settings.lookup, "restarted")
        pass_days(state, 29)

        assert [expiry.expire(state, settings.lookup) for _ in range(2)] == [True, False]
        assert queries(state) == {"posted", "young", "running", "restarted"}
        assert owners(state, "lookup_links") == {ids["young"], ids["running"]}
        assert owners(state, "finds") == {posted, *ids.values()} - {ids["old"]}
        assert lookups.finds_of(state, [posted], limit=100) == shown and len(shown) == 50

        settings.lookup.keep_days = 7
        assert expiry.expire(state, settings.lookup) and "young" not in queries(state)


def test_only_sites_that_nothing_needs_are_forgotten(settings):
    run_ids = open_runs(settings, ["http://crawled.test/"], {}, due_only=False)
    with Database(settings) as state:
        controls.clear_queue(state, run_ids)  # a retry would queue it again
        sites = LookupSites(state, settings)
        for name in ("idle", "recent", "paused"):
            assert sites.refusal(f"http://{name}.test", 0) is None
            sites.end_turn(f"http://{name}.test")
        older = "UPDATE sites SET next_at = next_at - ? WHERE origin <> 'http://recent.test'"
        state.run(older, 31 * DAY)
        sites.pause("http://paused.test", 60)
        lookups.end(state, worked(state, settings, "old"), lookups.FINISHED)
        pass_days(state, 31)
        expiry.expire(state, settings.lookup)
        kept = {origin for (origin,) in state.rows("SELECT origin FROM sites")}
    assert kept == {f"http://{name}.test" for name in ("crawled", "recent", "paused")}


def test_lookups_of_an_earlier_format_count_from_the_upgrade(settings):
    with Session(settings, replace(SCHEMA, migrations=SCHEMA.migrations[:4])) as old:
        add = "INSERT INTO lookups (query, state, is_private, threshold) VALUES (?1, ?1, 0, 0)"
        old.run_many(add, [["running"], ["halted"], ["finished"]])
    if settings.crawl.database:  # a connection that is kept has its format checked only once
        settings.crawl.database += "?application_name=upgraded"
    with Database(settings) as state:
        assert not expiry.expire(state, settings.lookup) and len(queries(state)) == 3
        pass_days(state, 31)
        assert expiry.expire(state, settings.lookup) and queries(state) == {"running"}


def test_the_supervisor_expires_them_all_without_a_worker(settings):
    with Database(settings) as state:
        with state.transaction():
            for number in range(120):
                lookups.start(state, settings.lookup, f"tea {number}")
                lookups.halt(state, f"tea {number}")
        pass_days(state, 31)
        supervisor = LookupSupervisor(settings, workers=0)
        supervisor.start()
        try:
            assert wait_until(lambda: not queries(state))
        finally:
            supervisor.stop()
