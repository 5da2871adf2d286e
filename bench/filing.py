"""Pages filed a second in PostgreSQL, by one spider and by several.

    python -m bench.filing [--spiders 4] [--delay-ms 1] [--seconds 5] [--runs 1]

Filing is leasing a URL, recording its page and links, and acknowledging its record. Nothing is
fetched or indexed. docs/postgresql.md gives the method.
"""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from copy import deepcopy
from functools import partial
from pathlib import Path

import click

from bench.delaying_proxy import delaying_proxy
from bench.postgres_server import PostgresServer
from bench.processes import scratch_folder
from bench.report import Figures, Target, alternating
from bench.simulated_spider import SimulatedSpider, page_outcome
from conf.settings import Settings, load_settings
from crawler.control.plans import open_runs
from crawler.model import urls
from crawler.model.outcomes import PAGE, Lease, Outcome
from crawler.state.database import Database

_ORIGINS = [f"http://host{number}.bench.test" for number in range(16)]
_MENU_LINKS, _NEW_LINKS = 20, 2
_BATCH = 32
_CROSSING_SHARES = (0, 0.1)
_START_SECONDS = 0.5
_ROUND_TRIPS = 200


def visit(crossing: float, lease: Lease) -> Outcome:
    """`crossing` is the share of pages that link to a new page on another host."""
    if lease.kind != PAGE:
        return Outcome(lease, "not_found")
    chance, own = random.Random(lease.url), urls.origin_of(lease.url)
    origins = [own] * _NEW_LINKS
    if chance.random() < crossing:
        origins.append(chance.choice([it for it in _ORIGINS if it != own]))
    links = [f"{origin}/{chance.getrandbits(60)}" for origin in origins]
    links += [f"{own}/menu{number}" for number in range(_MENU_LINKS)]
    return page_outcome(lease, [*links, *(f"{origin}/" for origin in _ORIGINS)])


def begin_crawl(settings: Settings) -> list[int]:
    """One run over all hosts, so that all spiders share its counts. Every host has URLs waiting."""
    flags = {"domains": ["bench.test"], "delay": 0}
    run_ids = open_runs(settings, [f"{_ORIGINS[0]}/"], flags, due_only=False)
    with closing(SimulatedSpider(settings, run_ids, "first")) as spider:
        for _ in range(2):
            spider.work(partial(visit, 0), 2 * len(_ORIGINS))
    return run_ids


def file_pages(
    settings: Settings,
    run_ids: list[int],
    crossing: float,
    has_one_writer: bool,
    span: tuple[float, float],
    number: int,
) -> int:
    with closing(SimulatedSpider(settings, run_ids, f"spider {number}")) as spider:
        spider.database.driver.has_one_writer = has_one_writer
        time.sleep(max(0, span[0] - time.monotonic()))
        filed = 0
        while time.monotonic() < span[1]:
            filed += len(spider.work(partial(visit, crossing), _BATCH))
        return filed


def new_state(folder: Path, server: PostgresServer, port: int) -> tuple[Settings, list[int]]:
    """The settings reach it through the proxy on `port`."""
    direct = load_settings("/dev/null", folder / "data")
    direct.crawl.database, direct.crawl.connections = server.new_database(), 1
    direct.crawl.lease_seconds = 3600
    distant = deepcopy(direct)
    distant.crawl.database = direct.crawl.database.replace(f":{server.port}/", f":{port}/")
    return distant, begin_crawl(direct)


def round_trip_ms(settings: Settings) -> float:
    with Database(settings) as database:
        start = time.perf_counter()
        for _ in range(_ROUND_TRIPS):
            database.value("SELECT 1")
        return (time.perf_counter() - start) * 1000 / _ROUND_TRIPS


@click.command(help=__doc__)
@click.option("--spiders", default=4, type=click.IntRange(2))
@click.option("--delay-ms", default=1.0, type=click.FloatRange(0))
@click.option("--seconds", default=5.0, type=click.FloatRange(1))
@click.option("--runs", default=1, type=click.IntRange(1))
def main(spiders: int, delay_ms: float, seconds: float, runs: int) -> None:
    one, several, locked = "1 spider", f"{spiders} spiders", f"{spiders} under one lock"
    subjects = [(one, 1), (several, spiders), (locked, spiders)]
    measures = {it: f"Pages a second, {it:.0%} crossing hosts" for it in _CROSSING_SHARES}
    figures = Figures()
    with (
        scratch_folder() as folder,
        PostgresServer(folder / "postgres") as server,
        delaying_proxy(server.port, delay_ms / 1000) as port,
    ):
        for crossing, measure in measures.items():
            for subject, count in alternating(subjects, runs):
                settings, run_ids = new_state(folder, server, port)
                start = time.monotonic() + _START_SECONDS
                span = (start, start + seconds)
                work = partial(file_pages, settings, run_ids, crossing, subject == locked, span)
                with ProcessPoolExecutor(count) as pool:
                    filed = sum(pool.map(work, range(count)))
                    figures.add(measure, subject, filed / (time.monotonic() - start))
        print(f"\nA round trip takes {round_trip_ms(settings):.1f} ms.")
    figures.print()
    figures.print_targets(
        Target.between(measure, several, other, at_least=spiders / 2)
        for measure in measures.values()
        for other in (one, locked)
    )


if __name__ == "__main__":
    main()
