"""Crawls five manuals, and counts how often a visitor's query gets the right first hit."""

import argparse
import os
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

from bench.corpus import site_folder
from bench.findwell_server import FindwellServer
from bench.processes import BenchError, scratch_folder
from bench.visitors import ours, pagefind
from bench.visitors.manual import Manual
from bench.visitors.queries import HALVES, MANUALS, SAMPLES, check_answers, labelled, sampled
from bench.visitors.scores import Outcome, print_gap, print_misses, print_scores
from findwell import Client, FindwellError

_PEER = "Pagefind"
_ON_OPENSEARCH = " on OpenSearch"


def share(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    return name, float(value)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.visitors", description=__doc__)
    add = parser.add_argument
    add("--manual", nargs="+", action="extend", choices=MANUALS, metavar="NAME", help="%(choices)s")
    add("--half", choices=HALVES, help="only this half of the labelled queries")
    add("--misses", action="store_true", help="list the misses, except held-out ones")
    add(
        "--ranking",
        nargs="+",
        action="append",
        type=share,
        metavar="NAME=SHARE",
        help="shares in place of the server's; repeat the option to try several sets",
    )
    add("--seed", type=int, default=1, help="picks the functions and section titles (default: 1)")
    add("--keep", type=Path, metavar="FOLDER", help="reuse the crawls and Pagefind's answers in it")
    add("--recrawl", action="store_true", help="replace the kept crawls")
    add(
        "--server",
        metavar="URL",
        help="a running server that has crawled the one --manual, served at a host's root;"
        " its key is in FINDWELL_KEY",
    )
    add("--semantic", action="store_true", help="with [semantic] enabled, and so with Hybrid")
    add("--opensearch", action="store_true", help="also with the same pages on OpenSearch")
    add("--no-peer", action="store_true", help="leave Pagefind out")
    arguments = parser.parse_args()
    if arguments.server and len(arguments.manual or ()) != 1:
        parser.error("--server needs exactly one --manual")
    if arguments.misses and arguments.half == "held-out":
        parser.error("the held-out half's misses are never shown")
    return arguments


def _client(name: str, folder: Path, given: argparse.Namespace) -> AbstractContextManager[Client]:
    if given.server:
        return nullcontext(Client(given.server, os.environ.get("FINDWELL_KEY")))
    return ours.crawled(
        name, folder / f"{name}.findwell", again=given.recrawl, semantic=given.semantic
    )


def _measure(
    given: argparse.Namespace, folder: Path, cluster: FindwellServer | None
) -> dict[str, list[Outcome]]:
    """The outcomes of each set of shares and of the peer, under a title."""
    trials = {
        " ".join(["Findwell", *(f"{name}={value:g}" for name, value in shares)]): dict(shares)
        for shares in given.ranking or [[]]
    }
    written = [query for half in HALVES if given.half in (None, half) for query in labelled(half)]
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for name in dict.fromkeys(given.manual or MANUALS):
        manual = Manual(site_folder(name))
        queries = [query for query in written if query.manual == name]
        check_answers(queries, manual)
        queries += sampled(name, manual, given.seed)
        found = {}
        if not given.no_peer:
            found[_PEER] = pagefind.search(name, [query.phrase for query in queries], folder)
        with _client(name, folder, given) as client:
            found |= {title: ours.search(client, queries, it) for title, it in trials.items()}
            if cluster:
                ours.copy_pages(client, cluster)
                for title, shares in trials.items():
                    found[title + _ON_OPENSEARCH] = ours.search(cluster.client, queries, shares)
        for title, links in found.items():
            pairs = zip(queries, links, strict=True)
            outcomes[title] += [Outcome.judged(query, each, manual) for query, each in pairs]
    return outcomes


def main() -> None:
    given = _arguments()
    try:
        with scratch_folder(given.keep) as folder, ExitStack() as running:
            cluster = None
            if given.opensearch:
                scratch = running.enter_context(scratch_folder())
                cluster = running.enter_context(
                    ours.on_opensearch(scratch, semantic=given.semantic)
                )
            outcomes = _measure(given, folder, cluster)
    except FindwellError as error:
        raise BenchError(error.message) from None
    peers = outcomes.pop(_PEER, [])
    for title, every in outcomes.items():
        print(f"\n## {title}")
        if given.misses:
            print_misses([it for it in every if it.query.part != "held-out"])
        for part in (*HALVES, SAMPLES):
            if some := [it for it in every if it.query.part == part]:
                print_scores(part, some, [it for it in peers if it.query.part == part])
        if title.endswith(_ON_OPENSEARCH):
            print_gap(every, outcomes[title.removesuffix(_ON_OPENSEARCH)])


if __name__ == "__main__":
    main()
