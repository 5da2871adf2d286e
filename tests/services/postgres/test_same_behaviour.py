"""Tests of the console and of lookups from elsewhere in the suite, on a server with PostgreSQL."""

# ruff: noqa: F401, F811
import pytest

from e2e.lookup.conftest import SETTINGS, world
from e2e.lookup.test_board import (
    slow_site,
    test_a_private_thread_shows_nowhere_else,
    test_only_its_poster_and_the_admin_steer_a_posts_lookup,
    test_threads_and_replies_come_in_pages,
)
from e2e.lookup.test_steering import (
    test_a_similar_query_starts_from_earlier_finds_and_reads_the_cache,
    test_retry_after_pauses_the_host,
    test_the_best_link_goes_first_and_finds_are_searchable,
)
from e2e.web.test_console_api import (
    client,
    test_a_crawl_is_reported_retried_narrowed_and_removed,
    test_changes_of_a_seed_hold_when_answered_and_leave_its_other_options,
    test_metrics_count_searches_errors_and_records,
    test_searches_are_counted_unless_that_is_switched_off,
)
from support.lookups import World

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def running_world(tmp_path_factory, postgres):
    with World(tmp_path_factory.mktemp("same"), SETTINGS, postgres.new_database()) as world:
        yield world


@pytest.fixture
def own_server(running_world):
    return running_world
