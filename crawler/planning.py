"""Turns what someone asked for into open runs, and takes seeds out again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conf.decoding import advice, shown
from conf.settings import Settings, SettingsError
from crawler.files.locations import local_folder
from crawler.indexing import Indexer, send_removals
from crawler.state.database import Database
from crawler.state.runs import forget_seed, is_due, open_run
from crawler.state.seeds import Seeds, seed_url

_LISTS = {"domain": "domains", "include": "include", "exclude": "exclude"}
_NUMBERS = {"depth": int, "pages": int, "delay": float}


def open_runs(
    settings: Settings,
    given: Sequence[str],
    flags: Mapping[str, Any],
    due_only: bool,
    *,
    keep_budget: bool = False,
) -> list[int]:
    """One run for each seed, or for every known seed if none is given. Returns their ids."""
    with Database(settings) as database:
        seeds = Seeds(database, settings)
        wanted = _spelled(given, seeds, settings)
        if not (wanted := wanted or seeds.urls()):
            raise SettingsError(
                "There is no seed yet. Name one: findwell crawl https://example.org/"
            )
        refuse_mistyped(set(wanted) - set(seeds.urls()))
        inner = {url for outer in wanted for url in seeds.folders_inside(outer)} - set(wanted)
        only_what_is_due = due_only and not _records_are_missing(database, seeds, settings)
        with database.transaction():
            for url in seeds.configured:  # they shape their pages, whichever crawl finds these
                seeds.save(url, {}, keep_budget=True)
            keep_budget = keep_budget or due_only or not given
            saved = [seeds.save(url, flags, keep_budget=keep_budget) for url in wanted]
            saved += [seed for seed in seeds if seed.url in inner]
            return [open_run(database, seeds, seed, due_only=only_what_is_due) for seed in saved]


def forget(settings: Settings, given: Sequence[str]) -> None:
    """Stop crawling these seeds, and take their pages out of the index."""
    with Database(settings) as database:
        seeds = Seeds(database, settings)
        known = {seed.url: seed for seed in seeds if seed.roots}
        with database.transaction():
            for url in _spelled(given, seeds, settings):
                if url in seeds.configured:
                    raise SettingsError(f"{settings.file} names {url}. Remove it there first.")
                if url not in known:
                    raise SettingsError(f"{url} is not a seed. {advice(url, known)}")
                forget_seed(database, seeds, known[url])
        send_removals(database, Indexer(settings))


def due_seeds(settings: Settings) -> list[str]:
    """The seeds that have work. Due pages wait a little, so that they are checked together."""
    rest_seconds = settings.crawl.shortest_interval_days * 86400 / 24
    with Database(settings) as database:
        seeds = Seeds(database, settings)
        resting = {s.url for s in seeds if not is_due(database, s, rest_seconds=rest_seconds)}
        return [url for url in seeds.urls() if url not in resting]


def runs_from_text(settings: Settings, seed: str, arguments: dict[str, str]) -> list[int]:
    """`open_runs` for `scrapy crawl -a NAME=VALUE`, where commas separate a list's items."""
    due_only = arguments.pop("due", "no").lower() not in ("no", "false", "0")
    return open_runs(settings, [seed], _flags_from_text(arguments), due_only)


def refuse_mistyped(new_seeds: Iterable[str]) -> None:
    """Saved as a seed, a folder that never existed would fail every later crawl."""
    for folder in filter(None, map(local_folder, new_seeds)):
        if not os.path.isdir(folder):
            raise SettingsError(f"{folder} is not a folder that this user can reach.")


def _spelled(given: Sequence[str], seeds: Seeds, settings: Settings) -> list[str]:
    """A saved seed is not resolved again, since a link may have taken its folder's place."""
    saved = set(seeds.urls())
    return list(dict.fromkeys(url if url in saved else seed_url(url, settings) for url in given))


def _flags_from_text(arguments: Mapping[str, str]) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    for name, text in arguments.items():
        if name in _LISTS:
            flags[_LISTS[name]] = [item.strip() for item in text.split(",") if item.strip()]
        elif name in _NUMBERS:
            try:
                flags[name] = _NUMBERS[name](text)
            except ValueError:
                raise SettingsError(f"{name} must be a number, not {shown(text)}.") from None
        else:
            known = ["url", "path", "due", *_LISTS, *_NUMBERS]
            raise SettingsError(f"Unknown argument {shown(name)}. {advice(name, known)}")
    return flags


def _records_are_missing(database: Database, seeds: Seeds, settings: Settings) -> bool:
    """Whether the table was dropped or emptied, so that pages are wanted before they are due."""
    known = database.value("SELECT COUNT(DISTINCT record_id) FROM urls WHERE record_hash <> ''")
    tenants = {seed.options.tenant for seed in seeds}
    return bool(known and sum(map(Indexer(settings).count, tenants)) < known)
