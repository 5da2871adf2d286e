"""Seeds: how they are spelled, their saved options, and which of them owns a URL."""

import ipaddress
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from conf.crawl import SeedSettings
from conf.decoding import describe, shown
from conf.plugins import processor_targets
from conf.settings import Settings, SettingsError
from crawler import urls
from crawler.files.locations import folder_seed, is_file_url
from crawler.scope import Scope
from crawler.state.database import Database, Row

# These last until the next crawl that someone starts by hand; the scope lasts until it is edited.
_BUDGET = ("depth", "pages", "delay")
# Raise this when extraction changes, and the next crawl reads every page again.
_READING_VERSION = 1
_BARE_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d))(?::\d+)?(?:[/?].*)?")


@dataclass
class Seed:
    id: int
    url: str
    roots: list[str]
    trail: list[str]
    options: SeedSettings
    processors: object

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.roots, self.trail, self.options)

    @cached_property
    def profile(self) -> str:
        """Changes with anything that could change what is made of an unchanged page."""
        return self._profile_without(_BUDGET)

    @cached_property
    def file_profile(self) -> str:
        """Likewise for a file, which has no links for the scope to bear on."""
        return self._profile_without((*_BUDGET, "domains", "include", "exclude"))

    def _profile_without(self, names: Iterable[str]) -> str:
        lasting = msgspec.structs.replace(self.options, **dict.fromkeys(names))
        described = [_READING_VERSION, self.url, self.roots, lasting, self.processors]
        return blake2b(msgspec.json.encode(described), digest_size=8).hexdigest()


def seed_url(given: str, settings: Settings, base: Path | None = None) -> str:
    """The one spelling of a seed as someone typed it. A relative path starts at `base`."""
    if folder := folder_seed(given, base or Path.cwd()):
        return folder
    text = with_scheme(given.strip())
    if re.match(r"\w+://[^/]*@", text):
        raise SettingsError("A seed cannot hold a login. Put it under [crawl.hosts] instead.")
    url = urls.normaliser(settings.crawl.ignored_parameters)(text)
    if not url or len(url) > urls.MAX_URL_CHARACTERS:
        advice = "Give a folder, or a URL like https://example.org/."
        raise SettingsError(f"{shown(given)} is not a seed. {advice}")
    return url


def with_scheme(text: str) -> str:
    """`example.org/docs/` as a whole URL. Anything else stays as it is."""
    if not _BARE_HOST.fullmatch(text):
        return text
    return f"{'http' if _is_local(urls.host_of('//' + text)) else 'https'}://{text}"


def checked_options(values: Mapping[str, Any]) -> SeedSettings:
    try:
        options = msgspec.convert(values, SeedSettings)
    except msgspec.ValidationError as error:
        raise SettingsError(describe(error, values, SeedSettings).message) from None
    for pattern in (*options.include, *options.exclude):
        if not pattern or re.search(r"^\^|\\|/\.\*$", pattern):
            raise SettingsError(
                f"{shown(pattern)} is not a URL pattern. A pattern is no regular expression but "
                "a piece of the URL, where * stands for any text and a final $ for the end."
            )
    if options.public_url and not re.match(r"\w+://", options.public_url):
        raise SettingsError(f"public_url must be a whole URL, not {shown(options.public_url)}.")
    options.domains = [_domain(domain) for domain in options.domains]
    return options


def configured_seeds(settings: Settings) -> dict[str, dict[str, Any]]:
    """The options that the settings file gives, by seed."""
    seeds, base = settings.crawl.seeds.items(), settings.resolve(".")
    found = {seed_url(url, settings, base): msgspec.to_builtins(options) for url, options in seeds}
    for options in found.values():
        checked_options(options)
    return found


class Seeds:
    """The saved seeds. Another process may change them, so `refresh` before a batch of work."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self.configured = configured_seeds(settings)
        self._processors = processor_targets(settings)
        self._rows: list[Row] = []
        self._by_id: dict[int, Seed] = {}
        self.version = 0
        """Grows whenever the seeds change."""
        self.refresh()

    def __iter__(self) -> Iterator[Seed]:
        return iter(self._by_id.values())

    def __getitem__(self, id: int) -> Seed:
        return self._by_id[id]

    def refresh(self) -> None:
        rows = self._database.rows("SELECT id, url, flags, roots, trail FROM seeds ORDER BY id")
        if rows != self._rows:
            self._rows, self._by_id = rows, {row["id"]: self._seed(row) for row in rows}
            self.version += 1

    def urls(self) -> list[str]:
        """Those to keep current: what a command has named, and what the settings file names."""
        named = self._database.rows("SELECT url FROM seeds WHERE is_named = 1 ORDER BY id")
        return list(dict.fromkeys([*(url for (url,) in named), *self.configured]))

    def folders_inside(self, url: str) -> list[str]:
        """The seeds that lie within this one, if it is a folder. It leaves their files to them."""
        inside = (other for other in self.urls() if other != url and other.startswith(url))
        return list(inside) if is_file_url(url) else []

    def owner(self, url: str) -> Seed | None:
        """The seed whose options shape this URL's record, whichever crawl comes across it."""
        allowing = [seed for seed in self if seed.scope.allows(url)]
        return max(allowing, key=lambda seed: seed.scope.closeness(url), default=None)

    def save(self, url: str, flags: Mapping[str, Any], *, keep_budget: bool) -> Seed:
        """Add the seed or edit its options. An empty list forgets the saved one."""
        saved = json.loads(
            self._database.value("SELECT flags FROM seeds WHERE url = ?", url) or "{}"
        )
        kept = {name: flag for name, flag in saved.items() if keep_budget or name not in _BUDGET}
        merged = {name: flag for name, flag in {**kept, **flags}.items() if flag != []}
        checked_options(merged)
        self._database.run(
            "INSERT INTO seeds (url, flags, roots, trail) SELECT ?1, '{}', '[]', '[]' "
            "WHERE NOT EXISTS (SELECT 1 FROM seeds WHERE url = ?1)",
            url,
        )
        id = self._database.value(
            "UPDATE seeds SET flags = ?, roots = COALESCE(NULLIF(roots, '[]'), ?), "
            "trail = COALESCE(NULLIF(trail, '[]'), ?) WHERE url = ? RETURNING id",
            *(json.dumps(merged), json.dumps([urls.folder_of(url)]), json.dumps([url]), url),
        )
        if url not in self.configured:
            self._database.update("seeds", id, is_named=1)
        self.refresh()
        return self[id]

    def forget(self, seed: Seed) -> Seed:
        """Empty its scope. The row stays, since runs and URLs refer to it."""
        self._database.update("seeds", seed.id, is_named=0, flags="{}", roots="[]", trail="[]")
        self.refresh()
        return self[seed.id]

    def move(self, seed: Seed, **lists: list[str]) -> None:
        """Store new `roots` or a new `trail`."""
        encoded = {name: json.dumps(value) for name, value in lists.items()}
        self._database.update("seeds", seed.id, **encoded)
        self.refresh()

    def _seed(self, row: Row) -> Seed:
        options = checked_options(self.configured.get(row["url"], {}) | json.loads(row["flags"]))
        roots, trail = json.loads(row["roots"]), json.loads(row["trail"])
        return Seed(row["id"], row["url"], roots, trail, options, self._processors)


def _domain(given: str) -> str:
    """The host alone, also from `*.example.org` or a whole URL."""
    name = given.strip().lstrip("*.")
    if url := urls.normalise(name if "://" in name else f"http://{name}"):
        return urls.host_of(url)
    raise SettingsError(f"{shown(given)} is not a domain. Give a host name like example.org.")


def _is_local(host: str) -> bool:
    """Such a host seldom has a certificate."""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host
