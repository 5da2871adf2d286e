"""Starts, steers and ends lookups, and reads their finds. Call the changes inside a transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import msgspec

from conf.lookup import LookupSettings
from crawler.model.similarity import QueryScorer, spelling
from crawler.state.database import Database
from crawler.state.lookups import broker
from findwell import Find, FindwellError
from runtime.sql import clock
from runtime.sql.session import marks

RUNNING, HALTED, FINISHED = "running", "halted", "finished"
FIRST_THRESHOLD = 0.3
MAX_FINDS = 50


@dataclass(frozen=True)
class Lookup:
    """A row of `lookups`; the schema explains each column."""

    id: int
    query: str
    post_id: int | None
    is_private: bool
    state: str
    ending: str
    course: int
    is_seeded: bool
    pages: int
    seconds: float
    threshold: float
    reported_odds: float
    reported_at: float


_COLUMNS = ", ".join(field.name for field in fields(Lookup))


def select(database: Database, condition: str, *values: object) -> list[Lookup]:
    query = f"SELECT {_COLUMNS} FROM lookups WHERE {condition} ORDER BY id"
    return [Lookup(*row) for row in database.rows(query, *values)]


def held_by(database: Database, owner: str) -> list[Lookup]:
    return select(database, "state = 'running' AND owner = ?", owner)


def current(database: Database, lookup: Lookup, owner: str) -> Lookup | None:
    """As it is now; None if it was halted, updated or taken over meanwhile."""
    same = "id = ? AND course = ? AND owner = ?"
    return next(iter(select(database, same, lookup.id, lookup.course, owner)), None)


def recent_public(database: Database, count: int) -> list[tuple[int, str]]:
    """The id and query of those that have tried a page, newest first."""
    public = "SELECT id, query FROM lookups WHERE is_private = 0 AND pages > 0"
    return [(id, query) for id, query in database.rows(f"{public} ORDER BY id DESC LIMIT ?", count)]


def unposted(database: Database, query: str) -> Lookup | None:
    """The one lookup of this query that belongs to no post."""
    return next(iter(select(database, "query = ? AND post_id IS NULL", spelling(query))), None)


def start(database: Database, settings: LookupSettings, query: str) -> None:
    """One that is running just goes on. One that has ended starts afresh, and keeps its finds."""
    scorer = QueryScorer(query)
    if not (known := unposted(database, query)):
        create(database, settings, scorer, post_id=None, is_private=False)
    elif known.state != RUNNING:
        steer(database, settings, known, scorer)


def halt(database: Database, query: str) -> None:
    if (known := unposted(database, query)) and known.state == RUNNING:
        end(database, known.id, HALTED)


def create(
    database: Database,
    settings: LookupSettings,
    scorer: QueryScorer,
    *,
    post_id: int | None,
    is_private: bool,
) -> None:
    _check_room(database, settings)
    id = database.value(
        "INSERT INTO lookups (query, post_id, is_private, threshold) VALUES (?, ?, ?, ?) "
        "RETURNING id",
        *(scorer.query, post_id, is_private, FIRST_THRESHOLD),
    )
    broker.add_lookup(database, id)


def steer(
    database: Database, settings: LookupSettings, lookup: Lookup, scorer: QueryScorer
) -> None:
    """Set out again with a whole budget. The cache makes the ground already covered cheap."""
    if lookup.state != RUNNING:
        _check_room(database, settings)
        broker.add_lookup(database, lookup.id)
    _change_course(database, lookup, scorer.query)


def revert(database: Database, lookup: Lookup, query: str) -> None:
    """Halt it, and give it back an earlier query."""
    _change_course(database, lookup, query)
    end(database, lookup.id, HALTED)


def _change_course(database: Database, lookup: Lookup, query: str) -> None:
    database.run("DELETE FROM lookup_links WHERE lookup_id = ?", lookup.id)
    if query != lookup.query:  # without odds, old finds are only places to start from
        database.run("UPDATE finds SET odds = 0 WHERE lookup_id = ?", lookup.id)
    database.run(
        "UPDATE lookups SET query = ?, state = ?, ending = '', course = course + 1, is_seeded = 0, "
        "pages = 0, seconds = 0, threshold = ?, reported_odds = 0, reported_at = 0, "
        "ended_at = NULL WHERE id = ?",
        *(query, RUNNING, FIRST_THRESHOLD, lookup.id),
    )


def spend_time(database: Database, owner: str, seconds: float) -> None:
    query = "UPDATE lookups SET seconds = seconds + ? WHERE state = ? AND owner = ?"
    database.run(query, seconds, RUNNING, owner)


def mark_seeded(database: Database, id: int) -> None:
    database.update("lookups", id, is_seeded=True)


def mark_reported(database: Database, id: int, odds: float) -> None:
    database.update("lookups", id, reported_odds=odds, reported_at=clock.now())


def end(database: Database, id: int, state: str, ending: str = "") -> None:
    ended = {"state": state, "ending": ending, "ended_at": clock.now()}
    database.update("lookups", id, **ended, owner=None, leased_until=0)
    database.run("DELETE FROM lookup_links WHERE lookup_id = ? AND turn IS NULL", id)
    broker.withdraw(database, id)


def forget(database: Database, id: int) -> None:
    for table in ("lookup_links", "finds", "messages"):
        database.run(f"DELETE FROM {table} WHERE lookup_id = ?", id)
    database.run("DELETE FROM lookups WHERE id = ?", id)


def add_find(database: Database, id: int, find: Find) -> None:
    row = (id, *msgspec.structs.astuple(find))
    database.run(
        "INSERT INTO finds VALUES (?, ?, ?, ?, ?) ON CONFLICT (lookup_id, href) DO UPDATE "
        "SET text = excluded.text, odds = excluded.odds, description = excluded.description",
        *row,
    )


def finds_of(database: Database, ids: Sequence[int], limit: int = MAX_FINDS) -> list[Find]:
    """Best first, and each page once."""
    rows = database.rows(
        "SELECT href, text, odds, description FROM (SELECT *, ROW_NUMBER() OVER "
        "(PARTITION BY href ORDER BY odds DESC, lookup_id) AS place FROM finds "
        f"WHERE lookup_id IN {marks(ids)} AND odds > 0) AS ranked WHERE place = 1 "
        "ORDER BY odds DESC, href LIMIT ?",
        *(*ids, limit),
    )
    return [Find(*row) for row in rows]


def all_finds(database: Database, id: int) -> list[Find]:
    """With those of its earlier queries."""
    query = "SELECT href, text, odds, description FROM finds WHERE lookup_id = ?"
    return [Find(*row) for row in database.stream(query, id)]


def public_finds(database: Database, query: str) -> list[Find]:
    public = select(database, "query = ? AND is_private = 0", spelling(query))
    return finds_of(database, [lookup.id for lookup in public[-100:]])


def _check_room(database: Database, settings: LookupSettings) -> None:
    running = database.value("SELECT COUNT(*) FROM lookups WHERE state = 'running'")
    if running >= settings.most_running:
        message = f"{settings.most_running} lookups are running (the setting lookup.most_running)."
        raise FindwellError("too_many_lookups", f"{message} Wait for one, or halt one.", status=429)
