"""Times `findwell crawl --delay 0` against a bare Scrapy spider: `python -m bench.crawl`.

Both are timed from the command's start to its end. Findwell's time includes extraction, indexing
into a running, empty server, and link rank.
"""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

import click

from bench.corpus import SITES, site_folder
from bench.findwell_server import COMMAND, FindwellServer
from bench.processes import BenchError, scratch_folder
from bench.report import Figures, Target
from bench.sites import serve
from conf.pages import PAGES

sites_option = click.option(
    "--site", "sites", multiple=True, type=click.Choice(list(SITES)), default=list(SITES)
)


def timed(command: Sequence[str], env: Mapping[str, str] | None = None) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(done.stdout + done.stderr)
    return time.monotonic() - started, done.stdout


@click.command(help=__doc__)
@sites_option
@click.option("--runs", default=3, type=click.IntRange(1), show_default=True)
def main(sites: Sequence[str], runs: int) -> None:
    figures = Figures()
    for site in sites:
        with serve(site_folder(site)) as (url,):
            for _ in range(runs):
                seconds, fetched = timed([sys.executable, "-m", "bench.crawl_bare", url])
                figures.add(f"{site}: seconds", "CrawlSpider", seconds)
                figures.add(f"{site}: pages", "CrawlSpider", int(fetched))
                with scratch_folder() as folder, FindwellServer(folder) as server:
                    seconds, _output = timed([*COMMAND, "crawl", url, "--delay", "0"], server.env)
                    figures.add(f"{site}: seconds", "Findwell", seconds)
                    figures.add(f"{site}: pages", "Findwell", server.client.table(PAGES).count)
    figures.print()
    figures.print_targets(
        Target(site, (measure, "Findwell"), (measure, "CrawlSpider"), at_most=1)
        for site in sites
        for measure in [f"{site}: seconds"]
    )


if __name__ == "__main__":
    main()
