"""The steps of a search that need an index. These are for the indexes in this process."""

from collections.abc import Sequence

from engine.lucene import jvm
from engine.search.matches import Match, TopMatches, decode_matches
from engine.search.plan import Plan
from engine.search.sources import SearchedTable


class Retriever:
    """Serves one search."""

    notice: str | None = None
    finds_by_meaning = False
    """Whether vectors could make a record match the last plan."""

    def find(self, plan: Plan, sources: Sequence[SearchedTable]) -> TopMatches:
        """The matches are then readable in their tables' `records`."""
        snapshots = [source.snapshot for source in sources if source.snapshot]
        for planned, source in zip(plan.sources, sources, strict=True) if plan.meaning else ():
            if planned.recipe and (chunks := self.chunks(source, planned.recipe)):
                planned.chunks = len(snapshots)
                snapshots.append(chunks)
        self.finds_by_meaning = any(it.hybrid and it.chunks for it in plan.sources)
        return decode_matches(jvm.search(snapshots, plan))

    def chunks(self, source: SearchedTable, recipe: str) -> jvm.Snapshot | None:
        """The source's index of vectors, if it has one that was made by this recipe."""
        return None

    def locate(self, matches: Sequence[Match]) -> None:
        """Gives some of the matches their passages, unless `find` has."""
