"""Who may read each page, as the state has it. `publish.labels` brings that to the server."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache

from crawler.model.outcomes import PAGE
from crawler.model.record_ids import qualified_id
from crawler.model.seed import CrawlSeed
from crawler.state import pages
from crawler.state.database import Database
from crawler.state.seeds import Seeds
from findwell import Record
from runtime.sql.driver import Row
from runtime.sql.session import marks

_UNLISTED = ("sitemap", "robots")


def groups_of(record: Record) -> list[str]:
    groups = record.get("Groups") or []
    return groups if isinstance(groups, list) else [groups]


def columns(seed: CrawlSeed, groups: Sequence[str] | None = None) -> dict[str, object]:
    """For a page of this seed. `groups` are those of its record, if it has one."""
    options = seed.options
    readers = [options.tenant, options.groups if groups is None else groups]
    if seed.copies_permissions:  # so that a change of this alone marks the record as stale
        readers.append("copy")
    return {"readers": json.dumps(readers), "seed_groups": json.dumps(options.groups)}


@lru_cache(maxsize=1000)
def is_readable_by_all(source: str | None, target: str | None) -> bool:
    """Whether every reader of one page may read the other, given the `readers` of each.

    A key that is bound to groups finds no page without any, so such a page is not public.
    """
    if not source or not target:
        return False
    (source_tenant, wider, *copied), (target_tenant, narrower, *_) = map(
        json.loads, (source, target)
    )
    is_covered = all(group in wider for group in narrower) if narrower else not wider
    return source_tenant == target_tenant and is_covered and not copied


def affected_pages(database: Database, changed: Sequence[CrawlSeed]) -> Iterator[list[Row]]:
    """In batches, the URLs that these seeds have, or could claim."""
    ids = [seed.id for seed in changed]
    origins = [
        origin
        for (origin,) in database.rows("SELECT DISTINCT origin FROM urls")
        if any(seed.may_own_pages_at(origin) for seed in changed)
    ]
    # "+ 0" keeps the planner from sorting all of a seed's rows for every batch.
    return database.batches(
        f"SELECT * FROM urls WHERE id > ? AND (seed_id + 0 IN {marks(ids)} "
        f"OR origin IN {marks(origins)}) ORDER BY id",
        *(*ids, *origins),
    )


def relabel_page(database: Database, seeds: Seeds, page: Row, stored: Record | None) -> bool:
    """Hold one URL against its present owner, and say if that changed it. Needs a transaction.

    `stored` is its record, if the state has never noted that one's groups.
    """
    if page["kind"] in _UNLISTED and seeds[page["seed_id"]].roots:
        return False
    if page["kind"] in _UNLISTED or not (owner := seeds.owner(page["url"])):
        return _shut_out(database, seeds, page)
    wanted: dict[str, object] = {"seed_id": owner.id}
    if page["record_id"] or page["readers"] or (page["reason"] and page["kind"] == PAGE):
        wanted |= _label_columns(page, owner, stored)
    if page["record_id"]:
        wanted["record_id"] = qualified_id(owner.options.tenant, owner.scope.public(page["url"]))
    if not (changes := {name: value for name, value in wanted.items() if page[name] != value}):
        return False
    if "seed_id" in changes and page["due_at"] is not None:
        changes["due_at"] = 0
    if "record_id" in changes:
        pages.remove_later(database, page["record_id"])
    database.update("urls", page["id"], **changes, stale_id=page["stale_id"] or page["record_id"])
    return True


def _label_columns(page: Row, owner: CrawlSeed, stored: Record | None) -> dict[str, object]:
    """What a plug-in made of a page's groups is kept, since it may be all that guards it."""
    new = owner.options.groups
    if page["seed_groups"]:
        old, held = json.loads(page["seed_groups"]), json.loads(page["readers"])[1]
        if old == new:
            return columns(owner, held)
        own = [group for group in held if group not in old]
        if held == old or (old and all(group in held for group in old)):
            return columns(owner, list(dict.fromkeys([*new, *own])))
        return columns(owner, [group for group in held if group in own or group in new])
    if stored is None:
        return columns(owner)
    held = groups_of(stored)
    if owner.has_recovered_groups:
        return columns(owner, held) | {"seed_groups": None}
    if not owner.has_enrichers:
        return columns(owner)
    is_current = (page["profile"] or "").startswith((owner.profile, owner.file_profile))
    return columns(owner, held if is_current else [group for group in held if group in new])


def _shut_out(database: Database, seeds: Seeds, page: Row) -> bool:
    if page["reason"] == "out_of_scope" and not page["record_id"]:
        return False
    seed = seeds[page["seed_id"]]
    running = "SELECT MAX(id) FROM runs WHERE seed_id = ? AND finished_at IS NULL"
    run_id = database.value(running, seed.id) or 0
    pages.withdraw_record(database, page, run_id)
    database.run("DELETE FROM links WHERE source = ?", page["id"])
    database.run("DELETE FROM queue WHERE url_id = ?", page["id"])
    objection = seed.scope.objection(page["url"]) or "excluded by a closer seed"
    verdict = {"reason": "out_of_scope", "detail": objection, "judged_run": run_id}
    database.update("urls", page["id"], **verdict, due_at=None, same_as=None)
    return True


def stale_pages(database: Database) -> list[Row]:
    """Some pages whose record may lag behind the state."""
    return database.rows("SELECT * FROM urls WHERE stale_id IS NOT NULL ORDER BY id LIMIT 200")


def mark_stale(database: Database, url_ids: Sequence[int]) -> None:
    query = f"UPDATE urls SET stale_id = COALESCE(stale_id, record_id) WHERE id IN {marks(url_ids)}"
    database.run(query, *url_ids)


def mark_current(database: Database, url_ids: Sequence[int]) -> None:
    database.run(f"UPDATE urls SET stale_id = NULL WHERE id IN {marks(url_ids)}", *url_ids)


def snapshots(database: Database, url_ids: Sequence[int]) -> dict[int, tuple[object, ...]]:
    """All that a relabelling can change of these pages, to tell whether one has come between."""
    query = "SELECT id, record_id, seed_id, readers, anchors FROM urls WHERE id IN "
    return {row[0]: tuple(row) for row in database.rows(query + marks(url_ids), *url_ids)}


def latest_record(database: Database, seed: CrawlSeed) -> Row | None:
    """The page that was last read under this seed's options."""
    return database.row(
        "SELECT url, record_id FROM urls WHERE seed_id = ? AND record_hash IS NOT NULL ORDER BY "
        "CASE WHEN reason IN ('indexed', 'unchanged') THEN 0 ELSE 1 END, judged_run DESC LIMIT 1",
        seed.id,
    )
