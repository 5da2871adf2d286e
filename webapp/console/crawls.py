"""Seeds, the steering of crawls, and what crawls have found."""

import os
import re
from typing import Any
from urllib.parse import unquote

import msgspec

from conf.crawl import SeedSettings
from conf.decoding import advice, shown
from conf.edits import edited
from crawler import planning, report
from crawler.jobs import LOG_NAME
from crawler.reasons import REASONS
from crawler.state import overview, steering
from crawler.state.database import Database
from crawler.state.seeds import Seeds, checked_options, seed_url
from findwell import CrawledUrl, CrawlStatus, FindwellError, Seed, SeedInfo, UrlVerdict
from findwell.console import CrawlAction
from webapp.services import services

_LOG_BYTES = 1 << 18
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def state() -> Database:
    return Database(services().settings)


def status() -> CrawlStatus:
    with state() as database:
        return overview.status(database, edited(services().settings).crawl.spiders)


def seeds() -> list[SeedInfo]:
    with state() as database:
        return overview.seed_infos(database, Seeds(database, services().settings))


def seed(given: str) -> SeedInfo:
    url, known = _spelt(given), {each.url: each for each in seeds()}
    if url not in known:
        message = f"{shown(url)} is not a seed. {advice(url, known)}"
        raise FindwellError("unknown_seed", message, status=404)
    return known[url]


def is_seed(given: str) -> bool:
    return _spelt(given) in (each.url for each in seeds())


def _spelt(given: str) -> str:
    if "\0" in unquote(given):
        raise FindwellError("bad_value", f"{shown(given)} is neither a URL nor a folder.")
    return seed_url(given, services().settings)


def save_seed(wanted: Seed) -> SeedInfo:
    """Keeps only the options that differ from the settings file, so that the others follow it."""
    services().keyring.check_tenant(wanted.tenant)
    options: dict[str, Any] = msgspec.structs.asdict(wanted)
    url = _spelt(options.pop("url"))
    checked_options(options)
    planning.refuse_mistyped([url])
    with state() as database, database.transaction():
        known = Seeds(database, services().settings)
        in_file = msgspec.structs.asdict(SeedSettings()) | known.configured.get(url, {})
        flags = {name: value for name, value in options.items() if value != in_file[name]}
        database.run("UPDATE seeds SET flags = '{}' WHERE url = ?", url)
        known.save(url, flags, keep_budget=True)
    steer("start", url)
    return seed(url)


def remove_seed(given: str) -> str:
    url = seed(given).url
    planning.forget(services().settings, [url])
    return url


def steer(action: CrawlAction, given: str | None = None) -> None:
    """Starting also ends a pause, which is for all seeds."""
    url = seed(given).url if given else None
    if action == "start":
        settings = edited(services().settings)
        planning.open_runs(settings, [url] if url else [], {}, due_only=False, keep_budget=True)
    with state() as database, database.transaction():
        if action == "clear":
            return steering.clear_queue(database, steering.open_run_ids(database, url))
        if action == "stop":
            steering.stop_runs(database, steering.open_run_ids(database, url))
        if action == "pause":
            steering.set_paused(database, True)
        elif action != "stop" or not url:
            steering.resume(database)
        steering.announce(database)


def urls_with(reason: str, limit: int, offset: int) -> list[CrawledUrl]:
    with state() as database:
        found = overview.urls_with(database, reason, limit, offset)
    if not found and not offset and reason not in REASONS:  # a plug-in may note its own
        message = f"Unknown reason {shown(reason)}. {advice(reason, REASONS)}"
        raise FindwellError("unknown_reason", message, status=404)
    return found


def retry(reason: str) -> int:
    if reason not in steering.RETRIABLE:
        message = f"{shown(reason)} is no reason to retry. {advice(reason, steering.RETRIABLE)}"
        raise FindwellError("unknown_reason", message, status=404)
    with state() as database, database.transaction():
        if queued := steering.retry(database, Seeds(database, services().settings), reason):
            steering.announce(database)
    return queued


def why(url: str) -> UrlVerdict:
    with state() as database:
        text = report.explain(database, services().settings, url.strip().replace("\0", ""))
    return UrlVerdict(indexed=report.is_indexed(text), explanation=text)


def log_lines(limit: int) -> list[str]:
    """The last ones, oldest first."""
    try:
        with (services().settings.data / LOG_NAME).open("rb") as log:
            start = log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES))
            text = _CONTROL.sub("?", log.read(_LOG_BYTES).decode(errors="replace"))
    except FileNotFoundError:
        return []
    return text.splitlines()[1 if start else 0 :][-limit:]
