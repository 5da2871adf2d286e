"""`python -m bench.on_opensearch`: Findwell on one node, against that node used directly."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from bench import corpus, large_tables, load, sites
from bench.contenders import HIGHLIGHTING, STOCK, Contender, Findwell, OpenSearch, Searcher
from bench.crawl import timed
from bench.findwell_server import COMMAND, FindwellServer
from bench.opensearch_server import OpenSearchServer
from bench.processes import disk_bytes, scratch_folder
from bench.queries import Query, QueryMaker
from bench.report import Figures, Target, alternating
from bench.speed import INDEXING, MEDIAN, RATE
from conf.pages import PAGES
from findwell import Record
from pylucene.steps import say

PARTS = ("disk", "index", "search", "growth")
ON_NODE, BUILT_IN = "Findwell on OpenSearch", "Built-in engine"
SMALL, LARGE = "1×", "10×"
DISK, UNMERGED = "kB for each crawled page", "The same as the crawl ends"
SHORT_MEDIAN = "Median ms on short records"
_PREFIX = "findwell"
_CRAWLED = ("postgresql-doc-15", "python-django-doc")
_REST_SECONDS = 200
"""Findwell has an index merged within two quiet minutes."""

TARGETS = (
    Target.between(RATE, ON_NODE, HIGHLIGHTING, at_least=1),
    Target.between(DISK, ON_NODE, BUILT_IN, at_most=1.5),
    Target.between(INDEXING, ON_NODE, STOCK, at_least=0.6),
    Target.between(SHORT_MEDIAN, LARGE, SMALL, at_most=3),
)


class NodeBenchmark:
    """The node holds Findwell's indexes and its own, and only one of them works at a time."""

    def __init__(self, node: OpenSearchServer, server: FindwellServer, runs: int) -> None:
        self.figures = Figures()
        self._node, self._runs = node, runs
        self._ours = Findwell(server, ON_NODE)
        self._direct = OpenSearch(node, STOCK, stock_analysers=True)

    def indexing(self, records: list[Record]) -> None:
        """Leaves the records in both."""
        contenders: list[Contender] = [self._ours, self._direct]
        for contender in contenders:
            say(f"warming up the indexing of {contender.name}")
            contender.create(PAGES)
            contender.load(PAGES, records[::4], len(records[::4]))
        for contender in alternating(contenders, self._runs):
            contender.drop(PAGES)
            contender.create(PAGES)
            self._direct.settle()  # or Findwell's merge could slow the other's turn
            seconds = contender.load(PAGES, records, len(records))
            self.figures.add(INDEXING, contender.name, len(records) / seconds)

    def fill(self, records: list[Record]) -> None:
        for contender in (self._ours, self._direct):
            contender.create(PAGES)
            contender.load(PAGES, records, len(records))

    def disk(self, folder: Path) -> None:
        """After real crawls, whose PageRank and link texts rewrite every page."""
        with sites.serve(*map(corpus.site_folder, _CRAWLED)) as urls:
            timed([*COMMAND, "crawl", *urls], self._ours.server.env)
            ended, at_end = time.monotonic(), self._node.stored_bytes(_PREFIX)
            with FindwellServer(folder) as server:
                timed([*COMMAND, "crawl", *urls], server.env)
                pages = server.client.table(PAGES).count
                Findwell(server).settle()
        self.figures.add(
            DISK,
            BUILT_IN,
            sum(disk_bytes(server.data / it) for it in ("index", "records")) / pages / 1000,
        )
        pages = self._ours.server.client.table(PAGES).count
        self.figures.add(UNMERGED, ON_NODE, at_end / pages / 1000)
        say("waiting for the index to be merged")
        time.sleep(max(0, ended + _REST_SECONDS - time.monotonic()))
        self.figures.add(DISK, ON_NODE, self._node.stored_bytes(_PREFIX) / pages / 1000)
        self._ours.drop(PAGES)

    def searches(self, queries: Sequence[Query], seconds: int, warm_up: int) -> None:
        self._direct.settle()
        searchers: list[Searcher] = [*self._ours.searchers(), self._direct.searchers()[1]]
        for searcher in searchers:
            say(f"warming up {searcher.name}")
            load.throughput(searcher.endpoint, searcher.bodies(queries[::-1]), warm_up)
        for searcher in alternating(searchers, self._runs):
            bodies = searcher.bodies(queries)
            self.figures.add(
                RATE, searcher.name, load.throughput(searcher.endpoint, bodies, seconds)
            )
            median = statistics.median(load.latencies(searcher.endpoint, bodies[::7]))
            self.figures.add(MEDIAN, searcher.name, median)

    def growth(self, text: str, size: int, queries: int, warm_up: int) -> None:
        """No query is timed twice on a table, and none that warmed it up."""
        record = large_tables.record_maker(text)
        maker = QueryMaker(list(map(record, range(min(size, 20_000)))))
        drawn = maker.top_ten(queries * (self._runs + 1), large_tables.KINDS)
        batches = [drawn[at : at + queries] for at in range(0, len(drawn), queries)]
        searchers = {}
        for label, table, count in ((SMALL, "Small", size), (LARGE, "Large", 10 * size)):
            say(f"writing {count:,} records")
            self._ours.create(table)
            self._ours.load(table, map(record, range(count)), count)
            [searchers[label]] = self._ours.searchers(table)
        self._direct.settle()
        for searcher in searchers.values():
            load.throughput(searcher.endpoint, searcher.bodies(batches[-1]), warm_up)
        for turn, label in enumerate(alternating(list(searchers), self._runs)):
            bodies = searchers[label].bodies(batches[turn // len(searchers)])
            median = statistics.median(load.latencies(searchers[label].endpoint, bodies))
            self.figures.add(SHORT_MEDIAN, label, median)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="A part to run; repeatable.")
@click.option("--runs", type=click.IntRange(1), default=3)
@click.option("--seconds", type=click.IntRange(1), default=15, help="Of each throughput run.")
@click.option("--warm-up", type=click.IntRange(1), default=120, help="Seconds for each searcher.")
@click.option("--every", type=click.IntRange(1), default=1, help="Take only every Nth page.")
@click.option("--short", type=click.IntRange(1000), default=100_000, help="The small table's size.")
def main(
    only: tuple[str, ...], runs: int, seconds: int, warm_up: int, every: int, short: int
) -> None:
    parts, records = only or PARTS, corpus.records()[::every]
    with scratch_folder() as folder, ExitStack() as running:
        node = running.enter_context(OpenSearchServer(folder / "node"))
        settings = f'[engine]\nurl = "{node.url}"\nprefix = "{_PREFIX}"'
        server = running.enter_context(FindwellServer(folder / "server", settings))
        benchmark = NodeBenchmark(node, server, runs)
        if "disk" in parts:
            benchmark.disk(folder / "built-in")
        if "index" in parts:
            benchmark.indexing(records)
        elif "search" in parts:
            benchmark.fill(records)
        if "search" in parts:
            benchmark.searches(QueryMaker(records).top_ten(2000), seconds, warm_up)
        if "growth" in parts:
            text = " ".join(record.get("Text", "") for record in records)
            benchmark.growth(text, short, 300, max(1, warm_up // 3))
    benchmark.figures.print()
    benchmark.figures.print_targets(TARGETS)


if __name__ == "__main__":
    main()
