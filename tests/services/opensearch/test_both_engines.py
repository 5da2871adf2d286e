"""Asks both engines the same. FINDWELL_TEST_SEED replays or varies the generated requests."""

import os
import random

import msgspec
import pytest

from findwell import Client, Field, NewKey, SearchRequest, Source, SourceField, Table
from support.servers import Server
from tools.evaluation import collection, metrics
from tools.evaluation.experiment import load_corpus

WORDS = """fox foxes run running runner the of who WHO harbour harbor HarbourBudget budget café cafe
    Größe grosse C++ C# 3.11.2 os.path.join path max_wal_size wal boundary-layer layer 東京都 京都
    häuser haus a@b.example car automobile quince walnut otter heron""".split()  # noqa: SIM905
HOSTS = ["a.example", "docs.a.example", "b.example"]
TYPES = {"Text": "String", "Name": "TinyString", "Code": "Keyword", "Host": "Keyword"}
FILTERS = [
    {"Size": {"From": 2}},
    {"Size": [0, 3]},
    {"Host": HOSTS[:2]},
    {"Sent": {"To": "2026-01-05"}},
    {"Done": True, "$Exists": ["Name"]},
    {"$Not": {"Host": "b.example"}},
    {"$Any": [{"Size": 1}, {"Name": "fox"}]},
    {"Sent": {"$Exists": False}},
]
SETTINGS = '[search]\nsynonyms = [["car", "automobile"], ["otter", "walnut heron"]]\n'


@pytest.fixture(scope="module")
def clients(tmp_path_factory, cluster_settings):
    one, other = tmp_path_factory.mktemp("built-in"), tmp_path_factory.mktemp("cluster")
    sharded = SETTINGS + cluster_settings(other, engine="shards = 2")
    with Server(one, SETTINGS) as built_in, Server(other, sharded) as cluster:
        yield built_in.client, cluster.client


def text(chance, most):
    return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))


def record(chance, id):
    padding = "and so on. " * chance.choice([0, 0, 120])  # sends the text to S3
    fields = {
        "Text": {sid: padding + text(chance, 7) for sid in chance.sample("abc", 2)},
        "Name": [text(chance, 2) for _ in range(chance.randint(1, 2))],
        "Code": text(chance, 1),
        "Host": chance.choice(HOSTS),
        "Size": chance.randrange(5),
        "Sent": f"2026-01-0{chance.randint(1, 9)}T12:00:00Z",
        "Done": chance.random() < 0.5,
        "Language": chance.choice(["en", "en", "de"]),
    }
    return {"Id": id} | {name: value for name, value in fields.items() if chance.random() < 0.8}


def term(chance):
    word = chance.choice(WORDS)
    unusual = [f'"{text(chance, 2)}"', f"{word[:3]}*", f"{word}~", f"Name:{word}", "site:a.example"]
    return chance.choice(["", "", "", "+", "-"]) + chance.choice([word] * 6 + unusual)


def request(chance):
    fields = [
        SourceField(name=it, sids=chance.choice([None, ["a"]]) if it == "Text" else None)
        for it in chance.sample(list(TYPES), chance.randint(1, 4))
    ]
    return SearchRequest(
        phrase=" ".join(term(chance) for _ in range(chance.choice([0, 1, 1, 2, 2, 2, 3, 4]))),
        sources=chance.choice([None, [Source(name="A")], [Source(fields=fields)]]),
        filter=chance.choice(FILTERS) if chance.random() < 0.3 else None,
        facets=chance.sample(["Host", "Size", "Done"], chance.choice([0, 0, 2])),
        sort=chance.choice([[], [], [], ["-Size"], ["Sent"]]),
        match=chance.choice(["any", "any", "any", "all"]),
        literal=chance.random() < 0.1,
    )


def fill(chance, clients):
    """Under 100 records in all, so that one page holds every match."""
    types = TYPES | {"Size": "Number", "Sent": "Date", "Done": "Boolean", "Language": "Keyword"}
    fields = [Field(name=name, type=type) for name, type in types.items()]
    for client in clients:
        for held in client.tables():
            client.drop(held.name)
    for table in "AB":
        written = [record(chance, chance.randrange(49)) for _ in range(120)]
        for client in clients:
            client.declare(table, Table(fields=fields, title="Name", language_field="Language"))
            assert not client.put_many(table, written).errors
            client.delete_many(table, ids=range(3))


def outcome(client, asked):
    sorted_by = [name.lstrip("-") for name in asked.sort]
    found = client.search(msgspec.structs.replace(asked, select=sorted_by))
    order = [hit.record.get(name) for hit in found.hits for name in sorted_by]
    return {(hit.table, hit.id) for hit in found.hits}, found.total, found.facets, order


@pytest.mark.timeout(900)
@pytest.mark.parametrize("count", [200, pytest.param(1000, marks=pytest.mark.long)])
def test_generated_requests_match_the_same_records(clients, count):
    chance = random.Random(int(os.environ.get("FINDWELL_TEST_SEED", 1)))
    fill(chance, clients)
    found_some = 0
    for _ in range(count):
        asked = request(chance)
        built_in, cluster = (outcome(client, asked) for client in clients)
        assert cluster == built_in, asked
        found_some += 0 < built_in[1] < 60
    assert found_some > count / 2


def test_a_keys_filter_hides_the_same(clients):
    records = [
        {"Id": "open", "Text": "marmalade jar", "Groups": ["all"]},
        {"Id": "shut", "Text": "marmalade marmot", "Groups": ["board"]},
        {"Id": "bare", "Text": "marmalade marmoset"},
    ]
    key = NewKey(role="search", tables=["Secrets"], filter={"$Not": {"Groups": "board"}})
    for client in clients:
        client.put_many("Secrets", records)
        limited = Client(client.url, client.create_key(key).key)
        found = limited.search(SearchRequest(phrase="marmalade", facets=["Groups"]))
        assert [hit.id for hit in found.hits] == ["open"]
        assert [each.value for each in found.facets["Groups"]] == ["all"]
        assert limited.search("marmit").did_you_mean is None
        assert client.search("marmit").did_you_mean == "marmot"
        assert limited.suggest("marm") == ["marmalade"]

        client.put("Secrets", "odd", {"Text": "marmalade", "Level": "high"})
        client.declare("Secrets", Table(fields=[Field(name="Level", type="Number")]))
        unclassified = NewKey(role="search", filter={"Level": {"$Exists": False}})
        found = Client(client.url, client.create_key(unclassified).key).search("marmalade")
        assert {hit.id for hit in found.hits} == {"open", "shut", "bare"}
        client.drop("Secrets")


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("cacm", 0.508),
        pytest.param("cranfield", 0.383, marks=pytest.mark.long),
        pytest.param("scifact", 0.702, marks=pytest.mark.long),
    ],
)
def test_ranking_is_as_good(clients, shared_data, name, floor):
    folder = shared_data / "relevance" / name
    texts = collection.queries(folder)
    judged = collection.judgments(folder, "test", texts)

    def run(client):
        load_corpus(client, name, collection.documents(folder), 0)
        asked = {"sources": [Source(name=name)], "literal": True, "limit": 10}
        found = {it: client.search(SearchRequest(phrase=texts[it], **asked)) for it in judged}
        client.drop(name)
        return {query: [hit.id for hit in it.hits] for query, it in found.items()}

    ours, theirs = (metrics.score(run(client), judged).ndcg for client in clients)
    assert ours >= floor
    print(f"{name}: built-in {ours:.4f}, OpenSearch {theirs:.4f}")
    assert theirs == pytest.approx(ours, abs=0.01)
