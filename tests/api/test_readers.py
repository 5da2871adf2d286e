"""A declaration's `Readers`, for posted records."""

import random

import pytest

from findwell import AccessQuestion, NewKey
from runtime.access_lists import AccessEntry, AccessList, admits, principals_of
from support.people import token_for

RECORDS = {
    "a": {"Text": "harbour anchor", "Acl": ["everyone"]},
    "b": {"Text": "harbour barnacle", "Acl": ["group:hr", "user:ann"]},
    "c": {"Text": "harbour capstan", "Acl": "user:bob"},
    "d": {"Text": "harbour davit", "Acl": []},
    "e": {"Text": "harbour ensign"},
}


def search(api, key, phrase="harbour", status=200, **keys):
    return api.call("POST", "/api/search", {"Phrase": phrase, **keys}, status, key=key)


def found(api, key, phrase="harbour", **keys):
    answer = search(api, key, phrase, **keys)
    assert answer["Total"] == len(answer["Hits"])
    return "".join(sorted(hit["Id"] for hit in answer["Hits"]))


@pytest.fixture
def plain_key(api):
    return api.server.client.create_key(NewKey(role="search")).key


@pytest.fixture
def person(api):
    return lambda user, *groups: token_for(api.server, user, groups)


@pytest.fixture
def filled(api):
    api.declare("T", "Text", "Acl", Readers="Acl")
    api.put(**RECORDS)


def test_each_caller_finds_what_they_may_read(api, filled, plain_key, person):
    for phrase in ("harbour", ""):
        assert found(api, True, phrase) == "abcde"
        assert found(api, plain_key, phrase) == "ae"
        assert found(api, person("ann"), phrase) == "abe"
        assert found(api, person("bob", "hr"), phrase) == "abce"
        assert found(api, person("hr", "ann", "HR"), phrase) == "ae"
    assert found(api, api.key(Text="harbour barnacle")) == ""
    api.call("PATCH", "/api/tables/T/records/b", {"Acl": []})
    api.call("PATCH", "/api/tables/T/records/c", {"Acl": None})
    api.call("PATCH", "/api/tables/T/records/d", {"Text": "harbour dock"})
    assert found(api, person("ann", "hr")) == "ace"


def test_nothing_else_tells_of_a_closed_record(api, filled, plain_key, person):
    api.call("PUT", "/api/tables/T/rules/r", {"Phrase": "harbour", "Pin": ["b", "d"]})
    assert found(api, plain_key, Fold=True) == "ae"
    for key, is_reader in ((person("ann"), True), (person("eve"), False), (plain_key, False)):
        answers = [
            search(api, key, "barnacel"),
            search(api, key, "barnacel", Typos=True),
            search(api, key, "barn", Prefix=True),
            search(api, key, Facets=["Text"], Limit=0),
            api.call("GET", "/api/suggest?q=ba", key=key),
            api.server.request("GET", "/text?table=T&id=b", key=key).data,
        ]
        assert ["barnacle" in str(it) for it in answers] == [is_reader] * len(answers)


def test_readers_do_not_learn_of_each_other(api, filled, person):
    ann = person("ann")
    assert api.hit("barnacle", Select=["Acl"])["Record"] == {"Acl": ["group:hr", "user:ann"]}
    for keys in (
        {"Select": ["Acl", "Text"]},
        {"Sources": [{"Name": "T", "Title": "Acl", "Body": "Acl"}], "Passages": 2},
        {"Shown": True, "Explain": True},
    ):
        assert "group:hr" not in str(search(api, ann, **keys))
    for keys in ({"Filter": {"Acl": "group:hr"}}, {"Facets": ["Acl"]}, {"Sort": ["Acl"]}):
        assert search(api, ann, status=400, **keys)["Error"]["Code"] == "not_indexed"
    assert found(api, ann, "hr") == ""
    assert b"group:hr" not in api.server.request("GET", "/text?table=T&id=b", key=ann).data


def test_a_field_means_nothing_until_it_is_declared(api, plain_key, person):
    api.put(**RECORDS, f={"Text": "harbour", "Acl": "hr"})
    api.call("PUT", "/api/tables/T", {"Shown": ["Acl"], "Facets": ["Acl"]})
    assert found(api, plain_key) == "abcdef"
    declared = api.call("PUT", "/api/tables/T", {"Readers": "Acl"})
    assert (declared["Shown"], declared["Facets"]) == ([], [])
    assert found(api, person("ann", "hr")) == "abe"
    api.declare("T", "Text")  # as a program would that knows nothing of Readers
    assert found(api, plain_key) == "ae"
    api.call("PUT", "/api/tables/T", {"Readers": ""})
    assert found(api, plain_key) == "abcdef"


def test_a_large_table_shows_no_closed_record_while_it_is_indexed_again(api, plain_key):
    api.put(**{f"n{n}": {"Text": "harbour", "Acl": []} for n in range(1100)})
    api.put("Other", a="harbour")
    api.declare("T", "Text", "Acl", Readers="Acl")
    asked = {"Phrase": "harbour", "Sources": [{"Name": "T"}]}
    answer = api.server.request("POST", "/api/search", asked, key=plain_key)
    assert answer.status == 503 or answer.json()["Total"] == 0
    assert found(api, plain_key, Sources=[{"Name": "Other"}]) == "a"


def test_mistakes_are_refused(api, filled):
    for value in ("hr", "group:", "Everyone", ["user:a\tb"], 7, "acl:\tuser:ann"):
        error = api.error("PUT", "/api/tables/T/records/x", {"Acl": value})
        assert '"group:NAME"' in error["Message"]
    fields = [{"Name": "Acl"}, {"Name": "N", "Type": "Number"}, {"Name": "A.B"}]
    for name in ("Acls", "N", "A.B"):
        error = api.error("PUT", "/api/tables/U", {"Fields": fields, "Readers": name})
        assert error["Path"] == "Readers"


def test_readers_in_one_text_and_a_declaration_of_nothing_else(api, person):
    api.call("PUT", "/api/tables/T", {"Readers": "Acl", "Separators": {"Acl": ";"}})
    api.put(a={"Text": "harbour", "Acl": "user:ann; group:hr"}, b={"Text": "harbour", "Acl": ""})
    assert (found(api, person("bob", "hr")), found(api, person("bob"))) == ("a", "")


def test_the_groups_of_pages_bind_people_and_leave_keys_alone(api, plain_key, person):
    api.put(
        "Pages",
        a="harbour",
        b={"Text": "harbour", "Groups": ["staff", "board"]},
        c={"Text": "harbour", "Groups": ["staff"], "CopiedReaders": ["user:ann"]},
    )
    api.put("T", d={"Text": "harbour", "Groups": ["staff"]})
    assert found(api, plain_key) == "abd"
    assert found(api, person("ann")) == "ad"
    assert found(api, person("bob", "staff")) == "abd"
    assert found(api, person("ann", "staff")) == "abcd"


def test_a_file_that_only_its_seeds_groups_may_reach_is_not_for_keys(api, plain_key, person):
    open_file = {"Text": "harbour", "CopiedReaders": ["everyone"]}
    api.put("Pages", a=open_file, b=open_file | {"Groups": ["hr"]})
    assert found(api, plain_key) == found(api, person("bob")) == "a"
    assert found(api, person("ann", "hr")) == "ab"
    api.call("PATCH", "/api/tables/Pages/records/a", {"Groups": ["hr"]})
    api.call("PATCH", "/api/tables/Pages/records/b", {"Groups": None})
    assert found(api, plain_key) == "b"


def test_access_lists_admit_whom_their_rules_do(api, plain_key, person):
    chance = random.Random(1)
    names = ["everyone", "user:ann", "user:bob", *(f"group:{it}" for it in "abcd")]

    def access_list(folder):
        entries = [
            AccessEntry(chance.random() < 0.7, tuple(chance.sample(names, chance.randint(1, 2))))
            for _ in range(chance.randint(0, 7))
        ]
        return AccessList(folder, tuple(entries)).text()

    readers = {
        f"r{n}": [
            *map(access_list, ["", "/a", "/a/b"][: chance.randint(1, 3)]),
            *chance.sample(names, chance.choice([0, 0, 3])),
        ]
        for n in range(100)
    }
    api.declare("T", "Text", "Acl", Readers="Acl")
    api.put(**{id: {"Text": "harbour", "Acl": it} for id, it in readers.items()})
    assert found(api, plain_key) == ""
    for user, groups in [("ann", ""), ("bob", "a"), ("eve", "bc"), ("ann", "abcd"), ("eve", "")]:
        allowed = [id for id, it in readers.items() if admits(it, principals_of(user, groups))]
        assert 0 < len(allowed) < len(readers)
        assert found(api, person(user, *groups)) == "".join(sorted(allowed))


def test_closed_records_do_not_show_in_the_scores(api, person):
    api.declare("T", "Text", "Acl", Readers="Acl")
    api.put(a="harbour anchor", b="harbour barnacle", c="barnacle capstan")
    api.put(closed={"Text": "davit ensign", "Acl": []})
    ann = person("ann")

    def scores():
        return {it["Id"]: it["Score"] for it in search(api, ann, "anchor barnacle")["Hits"]}

    before = scores()
    api.put(**{f"n{n}": {"Text": "anchor davit", "Acl": []} for n in range(30)})
    assert scores() == pytest.approx(before, abs=1e-3) and before["a"] > before["b"]


def test_who_can_find_a_record_and_why(api, filled):
    def ask(id, **person):
        return api.server.client.access("T", AccessQuestion(id=id, **person))

    assert [ask(id).is_public for id in "abcde"] == [True, False, False, False, True]
    assert [it.who for it in ask("b").conditions[0].entries] == ["the group hr", "the user ann"]
    assert "an entry allows the group hr" in ask("b", user="bob", groups=["hr"]).explanation
    assert (ask("b", user="bob").is_found, ask("c", user="bob").is_found) == (False, True)
    assert ask("d", user="bob").explanation.startswith("Nobody")
    assert api.error("POST", "/api/tables/T/access", {"Id": "x"}, 404)["Code"] == "unknown_record"
