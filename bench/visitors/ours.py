"""Findwell's answers, asked for as its search page asks."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bench import sites
from bench.corpus import site_folder
from bench.findwell_server import FindwellServer
from bench.opensearch_server import OpenSearchServer
from bench.visitors.manual import link_of
from bench.visitors.queries import Query
from conf.pages import PAGES
from findwell import Client, SearchRequest
from pylucene.steps import say

_PAGE_LENGTH = 10


@contextmanager
def crawled(
    name: str, folder: Path, *, again: bool = False, semantic: bool, file: Path | None = None
) -> Iterator[Client]:
    """A server that holds this manual alone, index pages and all; or this one file."""
    done = folder / "crawled"
    if folder.exists() and (again or not done.exists()):
        shutil.rmtree(folder)
    with FindwellServer(folder, "[semantic]\nenabled = true" if semantic else "") as server:
        if not done.exists():
            say(f"crawling {name}")
            with sites.serve(file.parent if file else site_folder(name)) as [url]:
                server.crawl(url + (file.name if file else ""), left_out=["/_sources/"])
            done.touch()
        server.wait_for_vectors(PAGES)
        yield server.client


@contextmanager
def on_opensearch(folder: Path, *, semantic: bool) -> Iterator[FindwellServer]:
    """A server on a node of its own."""
    node = OpenSearchServer(folder / "node")
    if semantic:
        node.add_knn()
    settings = f'[engine]\nurl = "{node.url}"\n[semantic]\nenabled = {str(semantic).lower()}'
    with node, FindwellServer(folder / "server", settings) as server:
        yield server


def copy_pages(client: Client, to: FindwellServer) -> None:
    """In place of those that it holds."""
    for table in to.client.tables():
        to.client.drop(table.name)
    to.client.put_many(PAGES, client.records(PAGES))
    to.wait_for_vectors(PAGES)


def search(client: Client, queries: list[Query], shares: Mapping[str, float]) -> list[list[str]]:
    """The links for each query, best first. A ranker that `shares` leaves out keeps its share."""
    ranking = {**client.ranking(), **shares} if shares else None

    def links(query: Query) -> list[str]:
        request = SearchRequest(
            phrase=query.phrase,
            limit=_PAGE_LENGTH,
            ranking=ranking,
            counted=False,
            typos=True,
            fold=True,
            hybrid=True,
            prefix=query.kind == "unfinished",
        )
        return [link_of(hit.link or hit.id) for hit in client.search(request).hits]

    return [links(query) for query in queries]
