"""`Collapse`. FINDWELL_TEST_SEED replays or varies the random test."""

import os
import random
from collections import Counter

import pytest

SEED = int(os.environ.get("FINDWELL_TEST_SEED", "1"))


def groups(answer):
    return [(hit["Id"], hit["Collapsed"]) for hit in answer["Hits"]]


@pytest.fixture
def shop(api):
    api.put(
        A={"Text": "boot of soft leather", "Model": "Alp", "Price": 90, "Shop": "north"},
        B={"Text": "boot boot", "Model": " alp", "Price": 120, "Shop": "south"},
        C={"Text": "boot for a wet day in town", "Model": ["Dune", "Zed"], "Price": 90},
        D={"Text": "boot with no model and a longer name", "Shop": "north"},
        E={"Text": "boot with no model and an even longer name", "Model": ""},
        F={"Text": "hat", "Model": "Alp", "Price": 5},
    )
    return api


def test_each_value_has_one_hit_and_total_counts_hits(shop):
    answer = shop.search("boot", Collapse="Model", Facets=["Price"])
    assert (answer["Total"], groups(answer)) == (4, [("B", 1), ("C", 0), ("D", 0), ("E", 0)])
    assert [(it["Value"], it["Count"]) for it in answer["Facets"]["Price"]] == [(90, 2), (120, 1)]
    assert shop.search("boot", Collapse="Model", Limit=0)["Total"] == 4
    assert dict(groups(shop.search("boot", Collapse="Price"))) == {"A": 1, "B": 0, "D": 0, "E": 0}
    assert "Collapsed" not in shop.hit("hat")


def test_a_sort_picks_the_hit(shop):
    assert groups(shop.search("boot", Collapse="Model", Sort=["Price"]))[:2] == [("A", 1), ("C", 0)]


def test_the_rankers_pick_the_hit(api):
    api.put(
        A={"Text": "wine in a jug so red", "Model": "x"},
        B={"Text": "red wine in a jug so tall", "Model": "x"},
    )
    assert api.ids("red wine", Ranking={"Frequency": 1}, Collapse="Model") == ["A"]
    assert api.ids("red wine", Ranking={"Frequency": 1, "Distance": 1}, Collapse="Model") == ["B"]


def test_a_keyword_compares_exactly(api):
    api.declare("T", "Text", {"Name": "Model", "Type": "Keyword"})
    api.put(**{id: {"Text": "boot", "Model": it} for id, it in zip("ABC", "xXx", strict=True)})
    assert groups(api.search("boot", Collapse="Model")) == [("A", 1), ("B", 0)]


def test_hidden_records_are_neither_shown_nor_counted(shop):
    asked = {"Phrase": "boot", "Collapse": "Model"}
    answer = shop.call("POST", "/api/search", asked, key=shop.key(Shop="north"))
    assert (answer["Total"], groups(answer)) == (2, [("A", 0), ("D", 0)])


def test_a_bad_field_is_named(shop):
    error = shop.refusal(Collapse="Modle")
    assert (error["Path"], "Did you mean 'Model'?" in error["Message"]) == ("Collapse", True)


def test_total_is_exact_past_10_000_groups_if_asked(api):
    api.put(**{f"r{n}": {"Model": n % 10_050, "Side": "ab"[n % 2]} for n in range(10_100)})
    assert api.search("", Collapse="Model", Limit=1)["Total"] == 10_001
    answer = api.search("", Collapse="Model", Limit=1, ExactTotal=True, Facets=["Side"])
    assert (answer["Total"], groups(answer)) == (10_050, [("r0", 1)])
    assert [it["Count"] for it in answer["Facets"]["Side"]] == [5050, 5050]


def test_pages_are_the_plain_list_without_later_members(api):
    chance = random.Random(SEED)
    for batch in range(6):
        records = {
            f"r{batch}.{n}": {
                "Text": " ".join(chance.choices(["fox", "hen", "owl"], k=chance.randint(1, 9))),
                "Model": f"m{chance.randrange(200)}" if chance.random() < 0.9 else None,
                "Name": chance.choice("abcdefg"),
                "Price": chance.randrange(50),
            }
            for n in range(90)
        }
        api.put("TU"[batch % 2], **records)
        api.search("")  # which ends a segment

    def every_hit(phrase, **keys):
        hits = []
        while page := api.search(phrase, Offset=len(hits), Limit=70, **keys)["Hits"]:
            hits += page
        return hits

    def model(hit):
        return hit["Record"].get("Model") or hit["Id"]

    for phrase, keys in [
        ("fox owl", {"Ranking": {"Frequency": 1}}),
        ('"fox hen"', {"Sort": ["-Name", "Price"]}),
        ("", {"Filter": {"Price": {"Below": 40}}}),
        ("fox owl", {}),
    ]:
        plain = every_hit(phrase, Select=["Model"], **keys)
        collapsed = every_hit(phrase, Select=["Model"], Collapse="Model", **keys)
        sizes = Counter(map(model, plain))
        assert len(collapsed) == len(sizes) == api.search(phrase, Collapse="Model", **keys)["Total"]
        assert {model(hit): hit["Collapsed"] + 1 for hit in collapsed} == sizes, SEED
        if keys:  # otherwise the two rank different windows
            first = {model(hit): hit["Id"] for hit in reversed(plain)}
            expected = [hit["Id"] for hit in plain if first[model(hit)] == hit["Id"]]
            assert [hit["Id"] for hit in collapsed] == expected, SEED
