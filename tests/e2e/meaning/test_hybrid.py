"""`Hybrid` with the default model, on both engines."""

import pytest

from conf.pages import PAGES_DECLARATION
from findwell import (
    Client,
    Field,
    NewKey,
    NewToken,
    Rule,
    SearchRequest,
    Source,
    SourceField,
    Table,
)
from support.embeddings import wait_for_vectors

THINGS = {
    "couch": ("Leather couch", "A comfortable three-seat couch for the living room.", "home", 900),
    "loveseat": ("Velvet loveseat", "A small couch that seats two.", "outlet", 400),
    "towel": ("Soft towel", "Woven from cotton, and quick to dry.", "home", 12),
    "drill": ("Cordless drill", "Spare part AB-1234 fits it. Designed by Kowalczyk.", "tools", 80),
    "driver": ("Cordless screwdriver", "A spare part for drills: AB-1243.", "tools", 40),
    "surnames": ("Polish surnames", "Kowalski, Kowalewski and Kowal mean a smith.", "books", 9),
}
FILLER = "The committee met and approved the minutes of its last meeting. " * 30
LEAVE = "Employees get twenty-eight days of paid leave each year, besides public holidays."
ABOUT_LEAVE = "vacation allowance for staff"


def handbook():
    text, headings = "", []
    for anchor, heading, body in [
        ("", "Handbook", "Welcome to the company."),
        *((f"meeting-{n}", f"Meeting {n}", FILLER) for n in range(4)),
        ("leave", "Time off", LEAVE),
        ("parking", "Parking", "Cars may stand behind the building."),
    ]:
        headings.append(f"{len(text)} {anchor}")
        text += f"{heading}\n{body}\n"
    url = "http://intranet.example/handbook"
    return {"Id": url, "Url": url, "Title": "Handbook", "Text": text, "Headings": headings}


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_server):
    with new_server(tmp_path_factory.mktemp("hybrid"), "[semantic]\nenabled = true") as server:
        client = server.client
        client.declare("T", Table(fields=[Field(name="Shop", type="Keyword", search=False)]))
        names = ("Title", "Text", "Shop", "Price")
        client.put_many(
            "T", [dict(zip(names, it, strict=True), Id=id) for id, it in THINGS.items()]
        )
        assert server.request("PUT", "/api/tables/Pages", PAGES_DECLARATION).status == 200
        client.put_many("Pages", [handbook()])
        memo = f"{FILLER * 4}\n\n{LEAVE}"
        client.declare("Memos", Table(fields=[Field(name="Gist")], summary="Gist"))
        client.put("Memos", "memo", {"Title": "Memo", "Gist": "Minutes.", "Text": memo})
        for table in ("T", "Pages", "Memos"):
            wait_for_vectors(client, table)
        yield server


@pytest.fixture
def search(server):
    def search(phrase, table="T", client=server.client, **keys):
        keys = {"hybrid": True, "sources": [Source(name=table)]} | keys
        return client.search(SearchRequest(phrase=phrase, **keys))

    return search


def ids(found):
    return [hit.id for hit in found.hits]


def test_a_record_is_found_by_its_meaning_alone(search):
    found = search("sofa", facets=["Shop"], explain=True)
    assert ids(found) == ["couch", "loveseat"] and found.total == 2
    assert {(it.value, it.count) for it in found.facets["Shop"]} == {("home", 1), ("outlet", 1)}
    assert [part.ranker for part in found.hits[0].explain] == ["Semantic"]
    assert search("sofa", limit=0).total == 2
    assert ids(search("sofa", sort=["Price"])) == ["loveseat", "couch"]
    assert search("sofa", hybrid=False).total == 0
    assert search("sofa", ranking={"Frequency": 1}).total == 0


def test_the_page_the_box_and_the_command_ask_for_it(server):
    assert b"Leather couch" in server.request("GET", "/?q=sofa").data
    assert server.request("GET", "/api/search?q=sofa&hybrid=1").json()["Total"] == 2
    box = server.request(
        "POST",
        "/api/embed",
        {
            "Phrase": "sofa",
            "Hybrid": True,
            "Key": server.client.create_key(NewKey(role="search")).key,
        },
    )
    assert box.json()["Total"] == 2
    assert "Leather couch" in server.run("search", "sofa").stdout


def test_a_word_that_the_model_knows_is_no_typo(search):
    assert ids(search("sofa", typos=True, hybrid=False)) == ["towel"]
    found = search("sofa", typos=True)
    assert (ids(found), found.corrected, found.did_you_mean) == (
        ["couch", "loveseat"],
        None,
        "soft",
    )
    assert search("cuoch", typos=True).corrected == "couch"


@pytest.mark.parametrize(
    ("phrase", "keys", "expected"),
    [
        ("sofa -leather", {}, ["loveseat"]),
        ("sofa +cotton", {}, ["towel"]),
        ('sofa "seats two"', {}, ["loveseat"]),
        ('"sofa"', {}, []),
        ("sofa", {"match": "all"}, []),
        ("Title:sofa", {}, []),
        ("sofa Price:<500", {}, ["loveseat"]),
        ("sofa", {"filter": {"Shop": "outlet"}}, ["loveseat"]),
        ("sofa", {"sources": [Source(name="T", fields=[SourceField(name="Title")])]}, []),
    ],
)
def test_syntax_and_filters_still_bind(search, phrase, keys, expected):
    assert ids(search(phrase, **keys)) == expected


def test_keys_tenants_and_rules_still_bind(server, search):
    key = server.client.create_key(NewKey(role="search", filter={"Shop": "outlet"})).key
    found = search("sofa", client=Client(server.url, key), facets=["Shop"])
    assert (ids(found), found.total, len(found.facets["Shop"])) == (["loveseat"], 1, 1)
    server.client.create_tenant("other")
    other = Client(server.url, server.key, tenant="other")
    other.put("T", "bed", {"Text": "Onions simmer in butter."})
    wait_for_vectors(other)
    assert search("sofa", client=other).total == 0
    assert "couch" in ids(search("sofas"))
    server.client.save_rule("T", "hide", Rule(phrase="sofas", hide=["couch"]))
    assert "couch" not in ids(search("sofas"))


def test_a_person_finds_by_meaning_only_what_they_may_read(server, search):
    server.client.declare("Notes", Table(fields=[Field(name="Acl")], readers="Acl"))
    server.client.put("Notes", "leave", {"Text": LEAVE, "Acl": ["group:hr"]})
    wait_for_vectors(server.client, "Notes")
    for group, total in (("hr", 1), ("sales", 0)):
        token = server.client.create_token(NewToken(user="ann", groups=[group])).token
        assert search(ABOUT_LEAVE, "Notes", Client(server.url, token)).total == total


@pytest.mark.parametrize(
    ("phrase", "first"),
    [
        ("AB-1234", "drill"),
        ("spare part for drills AB-1234", "drill"),
        ("kowalczyk", "drill"),
        ("soft towel", "towel"),
    ],
)
def test_an_exact_name_or_code_stays_first(search, phrase, first):
    assert ids(search(phrase))[0] == first


@pytest.mark.parametrize(
    "phrase", ["xqzzyk", "asdfgh qwrtp", "ZX-9999", "volcanic eruptions", "?!"]
)
def test_nonsense_finds_nothing(search, phrase):
    assert search(phrase, sources=None).total == 0


def test_a_hit_shows_and_links_the_section_that_matched(search):
    [hit] = search(ABOUT_LEAVE, "Pages", passages=2, passage_length=800).hits
    assert (hit.heading, hit.body, hit.link) == ("Time off", LEAVE, f"{hit.id}#leave")
    assert [(it.heading, it.text) for it in hit.passages] == [("Time off", LEAVE)]
    assert handbook()["Text"][hit.body_offset :].startswith(LEAVE)


def test_the_end_of_a_text_without_headings_is_found(search):
    [hit] = search(ABOUT_LEAVE, "Memos", passages=1, passage_length=800).hits
    assert LEAVE in hit.passages[0].text
    assert hit.body_offset > 3 * len(FILLER)


def test_words_keep_their_passage_where_it_has_them_all(search):
    [hit] = search("cars behind building", "Pages").hits
    assert hit.heading == "Parking" and len(hit.body_positions) == 3
