"""What all spiders share about a site: its robots.txt, its pace and its health."""

import math
from collections import Counter
from collections.abc import Sequence

from conf.crawl import CrawlSettings
from crawler.model import urls
from crawler.model.outcomes import Outcome
from crawler.model.robots import RobotsRules
from crawler.state.database import Database
from crawler.state.pages import DAY
from runtime.sql import clock
from runtime.sql.driver import Row

_LONGEST_ADAPTED_SECONDS = 5.0
_NEW_LATENCY_WEIGHT = 0.3
_FAILURES_WHEN_DOWN = 100
_SIGNS_OF_OUTAGE = ("unreachable", "timeout", "busy")
_SITE = (
    "SELECT origin, crawl_delay, latency, next_at, paused_until, closed_at, closed_reason, "
    "closed_detail FROM sites WHERE origin = ?"
)


class Sites:
    """The one schedule of requests. `since` is always the time at which the asking crawl began."""

    def __init__(
        self, database: Database, settings: CrawlSettings, *, caps_crawl_delay: bool = True
    ) -> None:
        self._longest_delay = settings.longest_wait_seconds if caps_crawl_delay else math.inf
        self._database = database
        self._settings = settings
        self._rules: dict[str, tuple[float, RobotsRules]] = {}
        self.waiting: Counter[str] = Counter()
        """This process's requests that wait for a turn, by origin."""

    def obeys_robots(self, url: str) -> bool:
        return self._settings.host(urls.authority_of(url)).obey_robots

    def fresh_rules(self, origin: str, since: float) -> RobotsRules | None:
        """Each crawl reads robots.txt afresh, and again after a day."""
        read_at = self._database.value("SELECT robots_at FROM sites WHERE origin = ?", origin)
        if not read_at or read_at < max(since, clock.now() - DAY):
            return None
        if origin not in self._rules or self._rules[origin][0] != read_at:
            text = self._database.value("SELECT robots_text FROM sites WHERE origin = ?", origin)
            rules = RobotsRules.parse(text.encode(), self._settings.user_agent)
            self._rules[origin] = read_at, rules
        return self._rules[origin][1]

    def store_robots(self, origin: str, text: str, address: str) -> RobotsRules:
        """`address` is the IP address that answered, if it is known."""
        now, rules = clock.now(), RobotsRules.parse(text.encode(), self._settings.user_agent)
        delay = self._crawl_delay(origin, rules)
        with self._database.transaction(origin):
            self._site(origin)
            self._database.run(
                "UPDATE sites SET robots_text = ?, robots_at = ?, crawl_delay = ? WHERE origin = ?",
                *(text, now, delay, origin),
            )
            self._postpone(origin, "next_at", now + delay)
        self._rules[origin] = now, rules
        return rules

    def pause_between(self, site: Row, delay: float | None) -> float:
        """The seconds from one request to the next. `delay` is the seed's, if it has one."""
        host = self._settings.host(urls.authority_of(site["origin"]))
        delay = next(it for it in (delay, host.delay, self._settings.delay) if it is not None)
        adapted = min(site["latency"] / self._settings.host_load, _LONGEST_ADAPTED_SECONDS)
        asked = min(site["crawl_delay"], self._longest_delay)
        return float(max(delay, adapted if delay else 0, asked))

    def take_turn(self, origin: str, since: float, delay: float | None, least: float) -> float:
        """Returns 0 if a request may go out now, and else the seconds after which to ask again."""
        site, now = self._site(origin), clock.now()
        if site["closed_at"] >= since:
            return math.inf
        if (wait := float(max(site["next_at"], site["paused_until"]) - now)) > 0:
            return wait
        if not (pause := max(least, self.pause_between(site, delay))):
            return 0
        take = (
            "UPDATE sites SET next_at = ?1 WHERE origin = ?2 AND next_at <= ?3 "
            "AND paused_until <= ?3"
        )
        with self._database.transaction(origin):
            now = clock.now()  # the wait for the lock is no part of the pause
            return 0 if self._database.run(take, now + pause, origin, now) else pause

    def add_pause(self, origin: str, delay: float | None, least: float) -> None:
        """For a request that has gone out of turn, so that the site's pace holds on average."""
        if pause := max(least, self.pause_between(self._site(origin), delay)):
            with self._database.transaction(origin):
                self._postpone(origin, "next_at", clock.now())
                add = "UPDATE sites SET next_at = next_at + ? WHERE origin = ?"
                self._database.run(add, pause, origin)

    def end_turn(self, origin: str) -> None:
        """The request is over. A site crawl's pause has been running since it went out."""

    def refusal(self, origin: str, since: float) -> tuple[str, str] | None:
        """The reason and detail, if this crawl must not wait for the site any longer."""
        site = self._site(origin)
        if site["closed_at"] >= since:
            return site["closed_reason"], site["closed_detail"]
        if (wait := site["paused_until"] - clock.now()) > self._settings.longest_wait_seconds:
            return "busy", f"the host asked for a pause of {wait:,.0f} seconds"
        return None

    def pause(self, origin: str, seconds: float) -> None:
        with self._database.transaction(origin):
            self._site(origin)
            self._postpone(origin, "paused_until", clock.now() + min(seconds, DAY))

    def close(self, origin: str, reason: str, detail: str) -> None:
        """Leave the site alone for the rest of the present runs. Its URLs get this verdict."""
        with self._database.transaction(origin):
            self._database.run(
                "UPDATE sites SET closed_at = ?, closed_reason = ?, closed_detail = ?, "
                "failures = 0 WHERE origin = ?",
                *(clock.now(), reason, detail, origin),
            )

    def observe(self, origin: str, outcomes: Sequence[Outcome]) -> None:
        """Learn the site's speed, and whether it is down, from these visits."""
        query = "SELECT latency, failures FROM sites WHERE origin = ?"
        latency, failures = self._database.rows(query, origin)[0]
        for outcome in outcomes:
            if outcome.reason in _SIGNS_OF_OUTAGE:
                failures += 1
            elif outcome.latency is not None:
                failures = 0
                if outcome.latency > latency or not outcome.may_retry:  # errors come fast
                    latency += (outcome.latency - latency) * _NEW_LATENCY_WEIGHT
        self._database.run(
            "UPDATE sites SET latency = ?, failures = ? WHERE origin = ?", latency, failures, origin
        )
        if failures >= _FAILURES_WHEN_DOWN:
            self.close(origin, "host_down", outcomes[-1].detail)

    def _site(self, origin: str) -> Row:
        """Its row, which is added if it is missing."""
        while not (site := self._database.row(_SITE, origin)):
            with self._database.transaction(origin):
                self._database.run(
                    "INSERT INTO sites (origin) VALUES (?) ON CONFLICT DO NOTHING", origin
                )
        return site

    def _crawl_delay(self, origin: str, rules: RobotsRules | None) -> float:
        asked = rules.delay if rules and self.obeys_robots(origin) else None
        return min(asked or 0, self._longest_delay)

    def _postpone(self, origin: str, column: str, until: float) -> None:
        self._database.run(
            f"UPDATE sites SET {column} = ? WHERE origin = ? AND {column} < ?", until, origin, until
        )
