"""The saved seeds with their options, and which of them owns a URL."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from conf.settings import Settings
from crawler.model import urls
from crawler.model.file_urls import is_file_url
from crawler.model.seed import BUDGET, CrawlSeed
from crawler.model.seed_options import check_copying, checked_options, configured_seeds
from crawler.state.database import Database
from runtime.plugins import processor_targets
from runtime.sql.driver import Row

# Among the flags, this lists those of them that the console has set, which last as all others do.
_LASTING = "lasting"


class Seeds:
    """The saved seeds. Another process may change them, so `refresh` before a batch of work.

    All their options are in the state, so that every process agrees on them. `adopt` puts those
    of the settings file there.
    """

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self.configured = configured_seeds(settings)
        self._processors = processor_targets(settings)
        self._file = str(settings.file.resolve()) if settings.file else None
        self._edits = 0
        self._rows: list[Row] = []
        self._by_id: dict[int, CrawlSeed] = {}
        self.owner = lru_cache(maxsize=1000)(self._find_owner)  # asked several times for each page
        self.version = 0
        """Grows whenever the seeds change."""
        self.refresh()

    def __iter__(self) -> Iterator[CrawlSeed]:
        return iter(self._by_id.values())

    def __getitem__(self, id: int) -> CrawlSeed:
        return self._by_id[id]

    def refresh(self) -> None:
        rows = self._database.rows("SELECT * FROM seeds ORDER BY id")
        if rows != self._rows:
            self._edits += _options_in(rows) != _options_in(self._rows)
            self._rows, self._by_id = rows, {row["id"]: self._seed(row) for row in rows}
            self._pass_on_copying()
            self.version += 1
            self.owner.cache_clear()

    def _pass_on_copying(self) -> None:
        for outer in (it for it in self if it.roots and it.options.permissions == "copy"):
            for seed in self:
                is_inside = seed is not outer and seed.url.startswith(outer.url)
                seed.lies_in_copying_seed |= is_inside and outer.admits(seed.url)

    @property
    def is_settled(self) -> bool:
        """Whether all stored pages follow the seeds as they are now."""
        return all(seed.is_applied for seed in self)

    def labels_for(self, url: str) -> object:
        """If this is the same before and after a page is read, its record has the right labels."""
        owner = self.owner(url)
        return self._edits, owner and (owner.id, owner.scope.public(url))

    def folder_labellings(self) -> list[str]:
        return [seed.labelling for seed in self if is_file_url(seed.url)]

    def note_applied(self, seeds: Iterable[CrawlSeed], *, is_whole: bool) -> None:
        for seed in seeds:
            self._database.update("seeds", seed.id, applied=seed.labelling if is_whole else "")

    def adopt(self, *, only_new: bool = False) -> None:
        """Save what the settings file says of seeds. Needs a transaction.

        A seed that this file has never named stays as it is, also when there is no file.
        """
        known = {seed.url for seed in self if seed.is_known and seed.roots}
        for url, options in self.configured.items():
            if not (only_new and url in known):
                file_says = {"configured": json.dumps(options), "settings_file": self._file}
                self._database.update("seeds", self._ensure(url), **file_says)
        for row in () if only_new or not self._file else self._rows:
            if row["settings_file"] == self._file and row["url"] not in self.configured:
                self._database.update("seeds", row["id"], settings_file=None)
        self.refresh()

    def recover(self, seed: CrawlSeed, options: Mapping[str, Any]) -> None:
        """Stand in for the settings file of a seed that is not known."""
        self._database.run(
            "UPDATE seeds SET configured = ?, settings_file = '' "
            "WHERE id = ? AND configured IS NULL",
            *(json.dumps(options), seed.id),
        )
        self.refresh()

    def is_in_a_file(self, url: str) -> bool:
        return any(row["url"] == url and row["settings_file"] for row in self._rows)

    def stored_options(self, url: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """What the settings file gave a seed, and the flags that beat it."""
        row = self._database.row("SELECT configured, flags FROM seeds WHERE url = ?", url)
        return (json.loads(row[0] or "{}"), json.loads(row[1])) if row else ({}, {})

    def urls(self) -> list[str]:
        """Those to keep current: what a command has named, and what the settings file names."""
        named = self._database.rows("SELECT url FROM seeds WHERE is_named = 1 ORDER BY id")
        return list(dict.fromkeys([*(url for (url,) in named), *self.configured]))

    def folders_inside(self, url: str) -> list[str]:
        """The seeds that lie within this one, if it is a folder. It leaves their files to them."""
        live = (seed.url for seed in self if seed.roots and not seed.is_retired)
        inside = (other for other in live if other != url and other.startswith(url))
        return list(inside) if is_file_url(url) else []

    def _find_owner(self, url: str) -> CrawlSeed | None:
        """The seed whose options shape this URL's record, whichever crawl comes across it.

        What a seed excludes does not fall to a seed around it that has other readers.
        """

        def rank(seed: CrawlSeed) -> tuple[bool, int]:
            return not seed.is_retired, seed.scope.closeness(url)

        if not (owner := max((it for it in self if it.admits(url)), key=rank, default=None)):
            return None
        for seed in self:
            if seed is not owner and seed.scope.closeness(url) and rank(seed) > rank(owner):
                is_alike = _readers(seed) == _readers(owner)
                if is_file_url(url) or (seed.scope.exclusion(url) and not is_alike):
                    return None
        return owner

    def save(
        self, url: str, flags: Mapping[str, Any], *, keep_budget: bool, is_lasting: bool = False
    ) -> CrawlSeed:
        """Add the seed or edit some of its options. None or an empty list forgets a saved one."""
        in_file, saved = self.stored_options(url)
        lasting = {*saved.pop(_LASTING, ())} - {*flags}
        lasting |= {*flags} & {*BUDGET} if is_lasting else set()
        passing = () if keep_budget else {*BUDGET} - lasting
        kept = {name: flag for name, flag in saved.items() if name not in passing}
        merged = {name: it for name, it in {**kept, **flags}.items() if it not in ([], None)}
        check_copying(url, checked_options(merged))
        if lasting := lasting & merged.keys():
            merged[_LASTING] = sorted(lasting)
        id = self._ensure(url)
        self._database.update("seeds", id, flags=json.dumps(merged))
        if url not in self.configured:
            self._database.update("seeds", id, is_named=1)
        # No file would ever take these back.
        left = {name: value for name, value in in_file.items() if name not in flags}
        self._database.run(
            "UPDATE seeds SET configured = ? WHERE id = ? AND configured IS NOT NULL "
            "AND COALESCE(settings_file, '') = ''",
            *(json.dumps(left), id),
        )
        self.refresh()
        return self[id]

    def forget(self, seed: CrawlSeed) -> CrawlSeed:
        """Empty its scope. The row stays, since runs and URLs refer to it.

        A seed inside it goes on copying permissions, since a removal must open nothing.
        """
        copying = [it.id for it in self if it.roots and it.copies_permissions and it.id != seed.id]
        options = {"flags": "{}", "configured": "{}", "settings_file": None, "plugins": None}
        self._database.update("seeds", seed.id, is_named=0, **options, roots="[]", trail="[]")
        self.refresh()
        for inner in (self[id] for id in copying if not self[id].copies_permissions):
            flags = self.stored_options(inner.url)[1] | {"permissions": "copy"}
            self._database.update("seeds", inner.id, flags=json.dumps(flags))
        self.refresh()
        return self[seed.id]

    def _ensure(self, url: str) -> int:
        self._database.run(
            "INSERT INTO seeds (url, flags, configured, roots, trail) "
            "SELECT ?1, '{}', '{}', '[]', '[]' "
            "WHERE NOT EXISTS (SELECT 1 FROM seeds WHERE url = ?1)",
            url,
        )
        id: int = self._database.value(
            "UPDATE seeds SET roots = COALESCE(NULLIF(roots, '[]'), ?), "
            "trail = COALESCE(NULLIF(trail, '[]'), ?) WHERE url = ? RETURNING id",
            *(json.dumps([urls.folder_of(url)]), json.dumps([url]), url),
        )
        return id

    def land(self, seed: CrawlSeed, roots: list[str]) -> None:
        """Store where its redirects have ended. That is no edit, so it starts no new run."""
        self.move(seed, roots=roots)
        self.note_swept(self[seed.id])

    def note_swept(self, seed: CrawlSeed) -> None:
        """Its present options then start no run of their own, and reach pages as they fall due."""
        self._database.update("seeds", seed.id, swept_profile=seed.profile)

    def move(self, seed: CrawlSeed, **lists: list[str]) -> None:
        """Store new `roots` or a new `trail`."""
        encoded = {name: json.dumps(value) for name, value in lists.items()}
        self._database.update("seeds", seed.id, **encoded)
        self.refresh()

    def _seed(self, row: Row) -> CrawlSeed:
        is_recovered = row["settings_file"] == ""
        values = json.loads(row["configured"] or "{}") | json.loads(row["flags"])
        values.pop(_LASTING, None)
        options = checked_options(values)
        roots, trail = json.loads(row["roots"]), json.loads(row["trail"])
        return CrawlSeed(
            *(row["id"], row["url"], roots, trail, options, self._processors),
            swept_profile=row["swept_profile"],
            applied=row["applied"],
            is_known=row["configured"] is not None,
            is_retired=not row["is_named"] and row["settings_file"] is None,
            has_recovered_groups=is_recovered and "groups" in json.loads(row["configured"]),
            lacks_its_file=is_recovered and not row["is_named"],
        )


def _options_in(rows: Iterable[Row]) -> list[tuple[str, str]]:
    return [(row["flags"], row["configured"]) for row in rows]


def _readers(seed: CrawlSeed) -> tuple[str, set[str]]:
    return seed.options.tenant, set(seed.options.groups)
