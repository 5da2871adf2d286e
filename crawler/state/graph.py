"""Reads the stored links back as each page's PageRank and incoming anchor text."""

import itertools
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from crawler.outcomes import PAGE
from crawler.pagerank import pagerank
from crawler.state.database import Database

_ANCHORS_PER_PAGE = 20
_LONGEST_CHAIN = 20


def resolve_aliases(database: Database) -> None:
    """Set `final_id` to the page behind each redirect, canonical and copy. Needs a transaction."""
    database.run(
        "UPDATE urls SET final_id = same_as WHERE COALESCE(final_id, 0) <> COALESCE(same_as, 0)"
    )
    for _ in range(_LONGEST_CHAIN):
        if not database.run(
            "UPDATE urls SET final_id = next.same_as FROM urls AS next "
            "WHERE urls.same_as IS NOT NULL AND next.id = urls.final_id "
            "AND next.same_as IS NOT NULL"
        ):
            break


def page_ranks(database: Database) -> NDArray[np.float64]:
    """By URL id: the probability times the number of pages, or 0 for what is not in the index."""
    size = (database.value("SELECT MAX(id) FROM urls") or 0) + 1
    indexed = "SELECT id FROM urls WHERE record_id IS NOT NULL AND kind = ? AND id < ?"
    ids = _integers(database.stream(indexed, PAGE, size))
    node = np.full(size, -1, np.int32)
    node[ids] = np.arange(len(ids))
    landing = node.copy()
    aliased = "SELECT id, final_id FROM urls WHERE id < ? AND final_id < ? AND record_id IS NULL"
    aliases = _integers(database.stream(aliased, size, size))
    landing[aliases[::2]] = node[aliases[1::2]]
    linked = "SELECT source, target FROM links WHERE source < ? AND target < ?"
    links = _integers(database.stream(linked, size, size))
    sources, targets = node[links[::2]], landing[links[1::2]]
    inside = (sources >= 0) & (targets >= 0)
    ranks = np.zeros(size)
    ranks[ids] = pagerank(sources[inside], targets[inside], len(ids)) * len(ids)
    return ranks


def anchor_texts(database: Database) -> Iterator[tuple[int, list[str]]]:
    """The most used texts of the links to each page, in order of the pages' ids."""
    rows = database.stream(
        "SELECT COALESCE(final_id, id) AS page, links.anchors, COUNT(*) "
        "FROM links JOIN urls ON id = target "
        "WHERE links.anchors <> '' AND source <> COALESCE(final_id, id) "
        "GROUP BY 1, 2 ORDER BY 1, 2"
    )
    for page, group in itertools.groupby(rows, itemgetter(0)):
        uses: Counter[str] = Counter()
        for _, lines, count in group:
            uses.update(dict.fromkeys(lines.split("\n"), count))
        yield page, sorted(text for text, _ in uses.most_common(_ANCHORS_PER_PAGE))


def _integers(rows: Iterator[tuple[int, ...]]) -> NDArray[np.int32]:
    return np.fromiter(itertools.chain.from_iterable(rows), np.int32)
