"""The benchmarks' own checks: a figure must come from right answers."""

import shutil

import pytest
import urllib3

from bench import load, sites
from bench.contenders import Findwell
from bench.findwell_server import FindwellServer
from bench.processes import BenchError
from bench.queries import TOP_TEN_KINDS, QueryMaker, long_pages
from bench.report import Figures, Target, percentile
from pylucene.build import ROOT

needs_wrk = pytest.mark.skipif(not shutil.which("wrk"), reason="wrk is not installed")

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def pages():
    return [
        {"Id": file.name, "Host": f"h{number % 3}", "Language": "en", "Text": file.read_text()}
        for number, file in enumerate(sorted(ROOT.glob("docs/*.md")))
    ]


@pytest.fixture(scope="module")
def searcher(pages, tmp_path_factory):
    with FindwellServer(tmp_path_factory.mktemp("bench")) as server:
        findwell = Findwell(server)
        findwell.create("Pages")
        findwell.load("Pages", pages, len(pages))
        yield findwell.searchers()[0]


def test_queries_are_distinct_repeatable_and_of_every_kind(pages):
    queries = QueryMaker(pages).top_ten(200)
    assert len({query.phrase() for query in queries}) == 200
    assert {query.kind for query in queries} == set(TOP_TEN_KINDS)
    assert queries == QueryMaker(pages).top_ten(200)


@needs_wrk
def test_every_query_is_answered_with_a_hit(searcher, pages):
    queries = QueryMaker(pages).top_ten(200)
    bodies = searcher.bodies(queries + long_pages(queries))
    assert len(load.latencies(searcher.endpoint, bodies)) == 210
    assert load.throughput(searcher.endpoint, bodies, seconds=2) > 0


@needs_wrk
@pytest.mark.parametrize("body", [b'{"Phrase": "qqqzzzqqq"}', b'{"Frase": "findwell"}'])
def test_an_empty_answer_or_an_error_does_not_pass_as_speed(searcher, body):
    bodies = [b'{"Phrase": "findwell"}', body]
    with pytest.raises(BenchError, match="No hit"):
        load.latencies(searcher.endpoint, bodies)
    with pytest.raises(BenchError, match=r"; [1-9]\d* were wrong"):
        load.throughput(searcher.endpoint, bodies, seconds=2)


@pytest.mark.skipif(not shutil.which("nginx", path="/usr/sbin"), reason="nginx is not installed")
def test_each_folder_is_served_as_its_own_host(tmp_path):
    folders = [tmp_path / "first site", tmp_path / "second"]
    for folder in folders:
        folder.mkdir()
        (folder / "index.html").write_text(folder.name)
    with sites.serve(*folders) as urls:
        assert [urllib3.request("GET", url).data for url in urls] == [b"first site", b"second"]


def test_a_target_is_judged_by_the_ratios_within_runs(capsys):
    figures = Figures()
    for ours, theirs in [(10, 10), (40, 20), (30, 10)]:
        figures.add("rate", "us", ours)
        figures.add("rate", "them", theirs)
    keys = ("rate", "us"), ("rate", "them")
    figures.print_targets([Target("easy", *keys, at_least=2), Target("hard", *keys, at_least=2.5)])
    rows = [line.split("|")[1:-1] for line in capsys.readouterr().out.splitlines()[3:]]
    assert [[cell.strip() for cell in row] for row in rows] == [
        ["easy", "2 (1–3)", "≥ 2", "met"],
        ["hard", "2 (1–3)", "≥ 2.5", "MISSED"],
    ]
    assert percentile(range(1, 201), 99) == 198
