"""The tests of lookups' expiry, on PostgreSQL."""

# ruff: noqa: F401
import pytest

from e2e.lookup.test_expiry import (
    test_an_ended_lookup_expires_and_a_post_keeps_what_it_shows,
    test_lookups_of_an_earlier_format_count_from_the_upgrade,
    test_only_sites_that_nothing_needs_are_forgotten,
)
from support.machines import settings_for


@pytest.fixture
def settings(tmp_path, database):
    return settings_for(tmp_path, database)
