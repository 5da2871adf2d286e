"""Counts the right first hits, and prints them beside the targets and the peer's."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from bench.report import print_table
from bench.visitors.manual import Manual
from bench.visitors.queries import KINDS, MANUALS, SAMPLED_KINDS, SAMPLES, Query


class Outcome(NamedTuple):
    """The links that a query got, and whether the first is right."""

    query: Query
    links: list[str]
    page: bool
    anchor: bool

    @classmethod
    def judged(cls, query: Query, links: list[str], manual: Manual) -> Self:
        page = bool(links) and manual.is_right_page(links[0], query.answers)
        return cls(query, links, page, page and manual.is_right_anchor(links[0], query.answers))


class Counts(NamedTuple):
    """How many queries there were, and how they went."""

    queries: int
    page: int
    anchor: int
    no_hit: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], group: str | None = None) -> Self:
        """Of one kind or manual, or of all."""
        some = [it for it in outcomes if group in (None, it.query.kind, it.query.manual)]
        return cls(
            len(some),
            sum(it.page for it in some),
            sum(it.anchor for it in some),
            sum(not it.links for it in some),
        )

    def cells(self) -> list[str]:
        shares = [f"{count} ({count / self.queries:.0%})" for count in (self.page, self.anchor)]
        return [*shares, str(self.no_hit)]


def print_scores(part: str, ours: Sequence[Outcome], peers: Sequence[Outcome]) -> None:
    """A half's targets are on the page, and the samples' on the anchor."""
    sampled = part == SAMPLES

    def row(title: str, group: str | None, target: int | None = None) -> list[str]:
        counts, verdict = Counts.of(ours, group), ""
        if target:
            met = 100 * (counts.anchor if sampled else counts.page) >= target * counts.queries
            verdict = f"{target}% {'met' if met else 'MISSED'}"
        theirs = Counts.of(peers, group).cells() if peers else []
        return [title, str(counts.queries), verdict, *counts.cells(), *theirs]

    kinds = {
        name: kind
        for name, kind in (KINDS | SAMPLED_KINDS).items()
        if Counts.of(ours, name).queries
    }
    rows = [row(kind.title, name, kind.target) for name, kind in kinds.items()]
    if not sampled:
        rows.append(row("All", None))
        rows += [row(name, name) for name in MANUALS if Counts.of(ours, name).queries]
    header = [part.capitalize(), "Queries", "Target", "Page first", "And anchor", "No hit"]
    print_table(header + (["Pagefind: page", "And anchor", "No hit"] if peers else []), rows)
    if peers and not sampled:
        overall = Counts.of(ours).page - Counts.of(peers).page
        worst = min(Counts.of(ours, name).page - Counts.of(peers, name).page for name in kinds)
        print(
            f"\nPages first, against Pagefind: {overall:+} overall and {worst:+} in the worst kind."
            f" Ahead, and at most 1 behind: {'met' if overall > 0 and worst >= -1 else 'MISSED'}"
        )


def print_gap(ours: Sequence[Outcome], built_in: Sequence[Outcome]) -> None:
    """OpenSearch may be two points behind in each part."""
    rows = []
    for part in dict.fromkeys(it.query.part for it in ours):
        mine, theirs = (
            Counts.of([it for it in each if it.query.part == part]) for each in (ours, built_in)
        )
        gaps = [
            100 * (a - b) / mine.queries
            for a, b in ((mine.page, theirs.page), (mine.anchor, theirs.anchor))
        ]
        rows.append([part, *(f"{it:+.1f}" for it in gaps), "met" if min(gaps) >= -2 else "MISSED"])
    print_table(["Against the built-in engine, points", "Page first", "And anchor", ""], rows)


def print_misses(outcomes: Sequence[Outcome]) -> None:
    for query, links, page, anchor in outcomes:
        if not anchor:
            print(f"\n{query.manual}, {query.kind}, wrong {'anchor' if page else 'page'}")
            print(f"  typed   {query.phrase}")
            print(f"  wanted  {'  '.join(query.answers)}")
            print(f"  got     {'  '.join(links[:3]) or 'no hit'}")
