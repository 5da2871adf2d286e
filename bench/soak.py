"""Searches, writes and crawls at once for a long time, and prints what the processes hold.

python -m bench.soak [--minutes 20] [--pauses 1] [--opensearch]
"""

import random
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import click
import psutil

from bench import corpus, sites
from bench.findwell_server import COMMAND, FindwellServer
from bench.opensearch_server import OpenSearchServer
from bench.processes import disk_bytes, scratch_folder
from bench.report import print_table
from findwell import SearchRequest

_SITE = "git-doc"
_IDS = 3000
_PARTS = 5
_SAMPLE_SECONDS = 5


def _sample(server: FindwellServer) -> list[float]:
    """Spiders come and go, so only the server's own two processes count."""
    parent = psutil.Process(server.daemon.process.pid)
    own = [parent, *(it for it in parent.children() if it.cmdline() == parent.cmdline())]
    memory = sum(it.memory_info().rss - it.memory_info().shared for it in own)
    return [
        memory / 2**20,
        sum(it.num_threads() for it in own),
        sum(it.num_fds() for it in own),
        disk_bytes(server.data) / 2**20,
    ]


def _work(server: FindwellServer, url: str) -> dict[str, tuple[Callable[[], object], float]]:
    """Each kind of work, and the pause after it."""
    texts = [record["Text"][:4000] for record in corpus.records([_SITE]) if "Text" in record]
    words, client, chance = " ".join(texts).split(), server.client, random.Random(1)

    def search() -> None:
        phrase = " ".join(chance.choices(words, k=chance.randint(1, 3)))
        as_page = chance.random() < 0.5
        client.search(
            SearchRequest(phrase=phrase, limit=10, html=True, typos=as_page, fold=as_page)
        )

    def write() -> None:
        ids = chance.sample(range(_IDS), 25)
        records = [{"Id": id, "Text": chance.choice(texts)} for id in ids[:20]]
        client.put_many("Notes", records, wait=chance.random() < 0.5)
        client.delete_many("Notes", ids=ids[20:])

    def crawl() -> None:
        client.delete_many("Pages", filter={"$Exists": "Url"})  # so that it writes them again
        subprocess.run(command, env=server.env, check=True, capture_output=True)

    command = [*COMMAND, "crawl", url, "--delay=0"]
    subprocess.run(command, env=server.env, check=True, capture_output=True)
    return {"searches": (search, 0.02), "writes": (write, 0.5), "crawls": (crawl, 45)}


@click.command()
@click.option("--minutes", default=20.0, show_default=True)
@click.option(
    "--pauses",
    type=click.FloatRange(0),
    default=1.0,
    show_default=True,
    help="A factor for the pauses between searches (20 ms), writes (0.5 s) and crawls (45 s).",
)
@click.option("--opensearch", is_flag=True, help="With the records on a node of OpenSearch.")
def main(minutes: float, pauses: float, opensearch: bool) -> None:
    done: Counter[str] = Counter()
    over = threading.Event()

    def repeat(name: str, work: Callable[[], object], pause: float) -> None:
        while not over.wait(pause * pauses):
            work()
            done[name] += 1

    with (
        scratch_folder() as folder,
        sites.serve(corpus.site_folder(_SITE)) as [url],
        OpenSearchServer(folder / "node", "512m") if opensearch else nullcontext() as node,
        FindwellServer(folder, f'[engine]\nurl = "{node.url}"' if node else "") as server,
        ThreadPoolExecutor() as pool,
    ):
        running = [pool.submit(repeat, name, *it) for name, it in _work(server, url).items()]
        end, samples = time.monotonic() + minutes * 60, []
        try:
            while time.monotonic() < end and not any(it.done() for it in running):
                time.sleep(_SAMPLE_SECONDS)
                samples.append(_sample(server))
        finally:
            over.set()
        for each in running:
            each.result()
    rows = []
    for part in range(_PARTS):
        some = samples[part * len(samples) // _PARTS : (part + 1) * len(samples) // _PARTS]
        medians = [f"{statistics.median(column):,.0f}" for column in zip(*some, strict=True)]
        rows.append([f"to {minutes * (part + 1) / _PARTS:g}", *medians])
    print_table(["Minutes", "Memory, MB", "Threads", "Open files", "Disk, MB"], rows)
    print("\n" + ", ".join(f"{count:,} {name}" for name, count in done.items()))


if __name__ == "__main__":
    main()
