"""Starts, halts and reads lookups, and passes messages through their broker."""

from conf.settings import Settings
from conf.validation import shown
from crawler.model.lookup_commands import LOOKUP, UPDATE, commands_in
from crawler.model.similarity import QueryScorer
from crawler.state.database import Database
from crawler.state.lookups import broker, lookups
from findwell import Find, FindwellError, LookupStatus, Message


def checked_query(text: str) -> str:
    """A query in its one spelling. Refuses one that no lookup could follow."""
    return QueryScorer(text).query


def durable_state(settings: Settings) -> Database:
    """What has been acknowledged survives a power cut."""
    database = Database(settings)
    database.make_durable()
    return database


class LookupManager:
    """For lookups that belong to no post. Those that do are steered through the `board`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def start(self, query: str) -> None:
        with durable_state(self._settings) as database, database.transaction():
            lookups.start(database, self._settings.lookup, query)

    def halt(self, query: str) -> None:
        with durable_state(self._settings) as database, database.transaction():
            lookups.halt(database, query)

    def finds(self, query: str) -> list[Find]:
        with Database(self._settings) as database:
            return lookups.public_finds(database, query)

    def status(self, query: str) -> LookupStatus:
        with Database(self._settings) as database:
            lookup = lookups.unposted(database, query)
        if not lookup:
            message = f"{shown(query)} was not started, or has expired."
            raise FindwellError("unknown_lookup", message, "query", 404)
        return LookupStatus(lookup.state, lookup.pages, lookup.ending)

    def add_message(self, body: bytes, content_type: str) -> int:
        commands = commands_in(body.decode(errors="replace"))
        for verb, query in commands:
            if verb == UPDATE:
                message = "Only a post's lookup can be updated. Send a halt: and a lookup: line."
                raise FindwellError("bad_value", message)
            if verb == LOOKUP:
                checked_query(query)  # a crawler could not tell the sender what is wrong with it
        with durable_state(self._settings) as database:
            return broker.add(database, content_type, body, is_for_crawlers=bool(commands))

    def take_message(self) -> Message | None:
        with durable_state(self._settings) as database, database.transaction():
            seconds = self._settings.crawl.lease_seconds
            taken = broker.take(database, "http", seconds, is_crawler=False)
        return Message(taken.body, taken.content_type) if taken else None
