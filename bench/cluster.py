"""`python -m bench.cluster`: the same crawl on one machine, and on a cluster that loses parts.

The cluster has two servers, three spiders, three OpenSearch nodes, PostgreSQL and S3. A server, a
spider and a node are killed on the way, and both crawls must end with the same pages.
"""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import click
import psutil
import psycopg

from bench import load
from bench.contenders import Findwell
from bench.corpus import site_folder
from bench.crawl import sites_option, timed
from bench.findwell_server import COMMAND, FindwellServer
from bench.opensearch_server import OpenSearchServer
from bench.postgres_server import PostgresServer
from bench.processes import BenchError, Daemon, disk_bytes, scratch_folder
from bench.queries import Query, QueryMaker
from bench.report import Figures
from bench.seaweed_server import SeaweedServer
from bench.sites import serve
from conf.pages import PAGES
from conf.settings import load_settings
from findwell import Client, FindwellError, Record
from pylucene.steps import say
from runtime.bucket import Bucket

ONE, MANY = "One machine", "Cluster"
_QUERIES = 300
_STALLED_SECONDS = 600


class Deployment:
    """Every part is a process of its own, on loopback."""

    def __init__(self, folder: Path, running: ExitStack, key: str) -> None:
        self.nodes = [OpenSearchServer(folder / f"node{n}", "768m") for n in range(3)]
        for node in self.nodes:
            node.join(self.nodes)
            node.launch()
            running.callback(node.stop)
        postgres = running.enter_context(PostgresServer(folder / "postgres"))
        self.store = running.enter_context(SeaweedServer(folder / "store"))
        for node in self.nodes:
            node.wait()
        self.database = postgres.new_database()
        settings = (
            f'admin_key = "{key}"\n[crawl]\ndatabase = "{self.database}"\n'
            f"[engine]\nurl = {json.dumps([node.url for node in self.nodes])}\nshards = 3\n"
            f"{self.store.settings('cluster')}"
        )
        # The first to start schedules the crawls, with a spider of its own.
        self.servers = [
            running.enter_context(FindwellServer(folder / f"server{n}", settings)) for n in range(2)
        ]
        self.client = Client(self.servers[1].url, key)
        urls = ",".join(server.url for server in self.servers)
        self.helpers = []
        for n in range(2):
            env = self.servers[0].env | {"FINDWELL_URL": urls}
            env["FINDWELL_DATA"] = str(folder / f"helper{n}")
            helper = Daemon([*COMMAND, "crawl", "--join"], folder / f"helper{n}.log", env)
            running.callback(helper.stop)
            self.helpers.append(helper)

    def kill_server(self) -> None:
        """The one that schedules, and that every spider writes to."""
        self.servers[0].daemon.kill()

    def kill_spider(self) -> None:
        """With its parent, so that nothing replaces it or gives its URLs back."""
        [spider] = psutil.Process(self.helpers[0].process.pid).children()
        self.helpers[0].kill()
        spider.kill()

    def kill_node(self) -> None:
        """The cluster's manager, which also holds a primary shard."""
        self.nodes[0].call("GET", "/_cluster/health?wait_for_status=green&wait_for_nodes=3")
        [manager] = self.nodes[0].call("GET", "/_cat/cluster_manager?format=json")
        [node] = [it for it in self.nodes if it.folder.name == manager["node"]]
        self.nodes.remove(node)
        node.daemon.kill()

    def crawl(self, urls: Sequence[str], expected: int) -> None:
        kills: list[Callable[[], None]] = [self.kill_server, self.kill_spider, self.kill_node]
        for url in urls:
            self.client.save_seed(url)
        count, grown_at = 0, time.monotonic()
        while not all(it.last_run and it.last_run.finished for it in self.client.seeds()):
            time.sleep(3)
            if (now := _count(self.client)) > count:
                count, grown_at = now, time.monotonic()
            if time.monotonic() > grown_at + _STALLED_SECONDS:
                raise BenchError(f"The crawl has stalled at {count:,} pages.")
            if kills and count > expected * (4 - len(kills)) / 5:
                say(f"{kills[0].__name__} at {count:,} pages")
                kills.pop(0)()
        if kills:
            raise BenchError("The crawl ended before all three were killed.")

    def stored_bytes(self) -> dict[str, int]:
        """The index also holds all that the lost node would need to catch up."""
        node = self.nodes[0]
        node.call("POST", "/_forcemerge?max_num_segments=1")
        index = node.stored_bytes("")
        storage = load_settings(self.servers[1].env["FINDWELL_CONFIG"]).storage
        with psycopg.connect(self.database) as connection:
            [[state]] = connection.execute("SELECT pg_database_size(current_database())")
        texts = sum(each.size for each in Bucket(storage, storage.url).list())
        return {"index, one copy": index, "crawl state": state, "records or S3": texts}


def _count(client: Client) -> int:
    try:
        return client.table(PAGES).count
    except FindwellError:  # nothing is written yet
        return 0


def _pages(client: Client) -> dict[str, Record]:
    return {it["Id"]: it for it in client.records(PAGES, select=["Host", "Title", "Text"])}


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system)


def _add_searches(figures: Figures, name: str, server: FindwellServer, asked: list[Query]) -> None:
    searcher = Findwell(server).searchers()[0]
    bodies = searcher.bodies(asked)
    load.throughput(searcher.endpoint, bodies, 30)  # warms up
    median = statistics.median(load.latencies(searcher.endpoint, bodies))
    figures.add("Median search, ms", name, median)
    figures.add("Searches a second", name, load.throughput(searcher.endpoint, bodies, 10))


def _add_sizes(figures: Figures, name: str, sizes: dict[str, int], pages: int) -> None:
    figures.add("Pages", name, pages)
    for part, size in sizes.items():
        figures.add(f"kB a page: {part}", name, size / pages / 1000)


@click.command(help=__doc__)
@sites_option
def main(sites: Sequence[str]) -> None:
    figures, cpu = Figures(), "CPU ms a page crawled, all processes"
    with (
        scratch_folder() as folder,
        serve(*map(site_folder, sites)) as urls,
        ExitStack() as running,
    ):
        with FindwellServer(folder / "alone") as alone:
            before = _busy_seconds()
            timed([*COMMAND, "crawl", *urls], alone.env)
            busy = _busy_seconds() - before
            wanted = _pages(alone.client)
            figures.add(cpu, ONE, busy * 1000 / len(wanted))
            queries = QueryMaker(list(wanted.values())).top_ten(_QUERIES)
            _add_searches(figures, ONE, alone, queries)
        sizes = {
            "index, one copy": disk_bytes(alone.data / "index"),
            "crawl state": sum(it.stat().st_size for it in alone.data.glob("crawl.sqlite*")),
            "records or S3": disk_bytes(alone.data / "records"),
        }
        _add_sizes(figures, ONE, sizes, len(wanted))

        deployment = Deployment(folder, running, alone.key)
        before = _busy_seconds()
        deployment.crawl(urls, len(wanted))
        figures.add(cpu, MANY, (_busy_seconds() - before) * 1000 / len(wanted))
        found = _pages(deployment.client)
        amiss = [each.message for each in deployment.client.check().differences]
        _add_sizes(figures, MANY, deployment.stored_bytes(), len(found))
        _add_searches(figures, MANY, deployment.servers[1], queries)
    figures.print()
    amiss += [f"Only on one machine: {id}" for id in sorted(wanted.keys() - found.keys())]
    amiss += [f"Only on the cluster: {id}" for id in sorted(found.keys() - wanted.keys())]
    for id in sorted(wanted.keys() & found.keys()):
        if any(wanted[id].get(name) != found[id].get(name) for name in ("Title", "Text")):
            amiss.append(f"Another title or text: {id}")
    if amiss:
        raise BenchError("\n".join(amiss))
    print("\nBoth have the same pages, with the same titles and texts, and `check` finds nothing.")


if __name__ == "__main__":
    main()
