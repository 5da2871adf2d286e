"""What a search asks of OpenSearch, and that it agrees with OpenSearch's limits."""

import json
import threading
from contextlib import contextmanager

import pytest
import urllib3

from findwell import Client, Facet, FindwellError, NewKey, Rule, SearchRequest
from support.relay import Relay
from support.servers import Server
from support.websites import wait_until


@pytest.fixture(scope="module")
def node(opensearch):
    with Relay(opensearch.url) as relay:
        yield relay


@pytest.fixture(scope="module")
def running_server(tmp_path_factory, node):
    settings = f'[engine]\nurl = "{node.url}"\nprefix = "requests"\npatience_seconds = 600'
    with Server(tmp_path_factory.mktemp("requests"), settings) as server:
        yield server


@pytest.fixture
def client(server):
    records = [{"Id": n, "Text": f"red fox {n}", "Kind": "abc"[n % 3]} for n in range(300)]
    server.client.put_many("T", records)
    return server.client


def wait_for_upkeep(node, client):
    """It notes each table's size in the catalog, after which a search starts again."""

    def noted():
        found = urllib3.request("GET", f"{node.url}/requests-catalog/_search?q=tenant:*").json()
        return sorted(it["_source"]["state"]["magnitude"] for it in found["hits"]["hits"])

    sizes = sorted(it.count.bit_length() for it in client.tables())
    wait_until(lambda: noted() == sizes)


def requests_of(node, client, request, together=1):
    """Those of one search, which background work's are told from by the lack of a `preference`."""
    seen, barrier = [], threading.Barrier(together, timeout=60)

    def note(passing):
        if "preference=p" in passing.path or b'"preference":"p' in passing.body:
            seen.append(passing.body.decode())
            if len(seen) <= together:
                barrier.wait()
        return passing.forward()

    client.search(request)  # a server reads the list of tables once after each change
    with node.behaving(note):
        assert client.search(request).hits
    return seen


def test_a_search_is_two_requests_with_no_script(node, client):
    asked = SearchRequest(phrase="red fox", filter={"Kind": "a"}, facets=["Kind"], explain=True)
    wait_for_upkeep(node, client)
    first, second = requests_of(node, client, asked)
    positional = json.dumps(json.loads(first)["rescore"])
    assert "match_phrase" in positional and "intervals" in positional
    assert "script" not in first + second and "requests-catalog" in second


@pytest.mark.parametrize(
    "keys",
    [
        {"typos": True, "fold": True},
        {"collapse": "Kind", "sort": ["Kind"]},
        {
            "offset": 150,
            "filter": {"Kind": ["a", "b"]},
            "facets": [Facet(name="Kind", independent=True)],
        },
    ],
)
def test_further_requests_go_beside_the_first(node, client, keys):
    client.put("U", "other", {"Text": "red hen"})
    client.save_rule("T", "pin", Rule(phrase="red fox", pin=[7]))
    client.save_rule("T", "boost", Rule(filter={"Kind": "b"}, boost=2))
    key = client.create_key(NewKey(role="search", filter={"$Not": {"Kind": "c"}})).key
    limited, asked = Client(client.url, key), SearchRequest(phrase="red fox", **keys)
    wait_for_upkeep(node, client)
    seen = requests_of(node, limited, asked)
    assert len(seen) > 2 and "script" not in "".join(seen)
    assert len(requests_of(node, limited, asked, together=len(seen) - 1)) == len(seen)


def test_a_search_sees_what_another_server_has_just_declared(client, running_server, tmp_path):
    plain_key = Client(client.url, client.create_key(NewKey(role="search")).key)
    with Server(tmp_path, running_server.config.read_text()) as other:
        assert plain_key.search("fox").total == 300
        other.client.put("New", "n", {"Text": "Füchse", "Language": "de", "Acl": ["group:hr"]})
        assert (
            plain_key.search(SearchRequest(phrase="Füchse", filter={"Acl": "group:hr"})).total == 1
        )
        assert other.request("PUT", "/api/tables/New", {"Readers": "Acl"}).status == 200
        assert plain_key.search("Füchse").total == 0
        other.client.drop("New")
        assert plain_key.search("fox").total == 300


def test_a_prefix_may_stand_for_more_than_1024_terms(client):
    client.put_many("T", [{"Id": f"p{n}", "Text": f"os.p{n}x or p{n}y"} for n in range(1500)])
    assert client.search("os.p*").total == client.search("p*").total == 1500
    assert client.search("+os.p77z~").total


def test_too_many_clauses_are_refused_and_not_tried_again(client):
    many = {"$Any": [{"Text": f"w{n}", "Kind": "a"} for n in range(1100)]}
    with pytest.raises(FindwellError, match="max_clause_count") as raised:
        client.search(SearchRequest(phrase="fox", filter=many))
    assert raised.value.status == 400


def test_a_filter_may_have_more_than_65536_values(client):
    client.put("T", "sized", {"Text": "fox", "Size": 69_999})
    kinds = [*map(str, range(70_000)), "a"]
    assert client.search(SearchRequest(phrase="fox", filter={"Kind": kinds})).total == 100
    assert (
        client.search(SearchRequest(phrase="fox", filter={"Size": list(range(70_000))})).total == 1
    )


@contextmanager
def limited(opensearch, setting, value):
    opensearch.call("PUT", "/_cluster/settings", {"persistent": {setting: value}})
    try:
        yield
    finally:
        opensearch.call("PUT", "/_cluster/settings", {"persistent": {setting: None}})


def test_a_backup_keeps_few_tables_open_at_once(client, running_server, opensearch, tmp_path):
    for table in ("Pages", "A", "B", "C"):
        client.put(table, "one", {"Text": "fox"})
    with limited(opensearch, "search.max_open_pit_context", 2):
        assert running_server.run("backup", str(tmp_path / "backup")).returncode == 0
    restored = Server(tmp_path / "restored")
    assert restored.run("restore", str(tmp_path / "backup")).returncode == 0
    with restored:
        assert restored.client.search("fox").total == 304


def test_a_table_past_the_limit_on_shards_is_refused_by_name(client, opensearch):
    with (
        limited(opensearch, "cluster.max_shards_per_node", 1),
        pytest.raises(FindwellError, match="max_shards_per_node"),
    ):
        client.put("Further", "one", {"Text": "fox"})
    assert [table.name for table in client.tables()] == ["T"]
