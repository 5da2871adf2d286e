"""`Fold`: what is a copy, which one is shown, and what is left alone."""

import random

import pytest

from findwell import Rule

GUIDE = (
    "Snapshots keep the state of a volume at one moment. Take one before an upgrade, and keep it "
    "until the new release has run for a week. A snapshot shares its blocks with the volume, so it "
    "needs little room at first and grows as the volume changes. Old snapshots can be removed."
)
TEMPLATE = (
    "This fine shirt is made for long days out of doors and is cut from organic cotton. {} It "
    "washes warm, dries fast and keeps its shape for years. We send it within two days, and take "
    "it back within a month if you are not content. Every seam is sewn twice by our own tailors."
)


def folded(api, phrase, key=True, **keys):
    answer = api.call("POST", "/api/search", {"Phrase": phrase, "Fold": True, **keys}, key=key)
    assert answer["Total"] == len(answer["Hits"])
    return [(hit["Id"], hit.get("Similar")) for hit in answer["Hits"]]


@pytest.fixture
def manual(api):
    texts = {
        "/v1.0/snapshots": GUIDE.replace("a week", "a day") + " Snapshots need a licence.",
        "/v2.0/snapshots": GUIDE.replace("a week", "three days") + " Snapshots are free.",
        "/latest/snapshots": GUIDE,
        "/latest/restore": "To restore a volume, stop it and choose one of its snapshots.",
    }
    api.put(
        **{
            url: {"Title": url.split("/")[2], "Text": text, "Release": url.split("/")[1], "Age": -n}
            for n, (url, text) in enumerate(texts.items())
        }
    )
    return api


def test_the_current_version_stands_for_the_others(manual):
    assert folded(manual, "snapshots") == [
        ("/latest/snapshots", ["/v2.0/snapshots", "/v1.0/snapshots"]),
        ("/latest/restore", None),
    ]
    assert len(manual.ids("snapshots")) == 4
    assert manual.search("snapshots", Fold=True, Limit=0)["Total"] == 2
    by_age = manual.ids("snapshots", Fold=True, Sort=["Age"])
    assert by_age == ["/latest/restore", "/latest/snapshots"]
    assert len(manual.ids("snapshots", Fold=True, Collapse="Release")) == 3


def test_an_old_version_is_shown_for_what_only_it_says(manual):
    assert folded(manual, "licence") == [("/v1.0/snapshots", None)]
    assert folded(manual, "snapshots licence")[0][0] == "/v1.0/snapshots"


def test_a_rule_can_pin_or_hide_a_copy(manual):
    client = manual.server.client
    client.save_rule("T", "old", Rule(phrase="snapshots", pin=["/v1.0/snapshots"]))
    client.save_rule("T", "bad", Rule(phrase="snapshots", hide=["/v2.0/snapshots"]))
    assert folded(manual, "snapshots")[0] == ("/v1.0/snapshots", ["/latest/snapshots"])
    facets = [{"Name": "Release", "Independent": True}]
    answer = manual.search("snapshots", Filter={"Release": "latest"}, Facets=facets)
    assert [it["Value"] for it in answer["Facets"]["Release"]] == ["latest", "v1.0"]
    hit = manual.search("snapshots", Collapse="Title")["Hits"][0]
    assert (hit["Id"], hit["Collapsed"]) == ("/v1.0/snapshots", 1)


def test_a_boosted_copy_is_the_hit_and_no_pinned_one_is_folded(manual):
    client, versions = (
        manual.server.client,
        [f"/{it}/snapshots" for it in ("v1.0", "v2.0", "latest")],
    )
    client.save_rule("T", "stable", Rule(filter={"Release": "v2.0"}, boost=2))
    assert folded(manual, "snapshots")[0] == (versions[1], [versions[2], versions[0]])
    client.save_rule("T", "both", Rule(phrase="snapshots", pin=versions[:2]))
    assert folded(manual, "snapshots")[:2] == [(versions[0], [versions[2]]), (versions[1], None)]


def test_no_hidden_copy_is_named(manual):
    old = {"Release": ["v1.0", "v2.0"]}
    expected = [("/v2.0/snapshots", ["/v1.0/snapshots"])]
    assert folded(manual, "snapshots", Filter=old) == expected
    assert folded(manual, "snapshots", key=manual.key(**old)) == expected


def test_a_page_stands_for_its_print_view_and_its_source(api):
    site = "https://a.example"
    api.put(
        A={"Url": f"{site}/_sources/guide.rst.txt", "Text": f".. _guide:\n\nGuide\n=====\n{GUIDE}"},
        B={"Url": f"{site}/guide.html?print=1", "Title": "Print", "Text": f"Printed. {GUIDE}"},
        C={"Url": f"{site}/guide.html", "Title": "Guide", "Text": f"{GUIDE} Share this page."},
    )
    assert folded(api, "snapshots") == [("C", ["B", "A"])]


def test_copies_need_no_address_but_one_table(api):
    api.put(A=GUIDE, B=f"{GUIDE} Please share.", C=GUIDE.replace("little", "hardly any"))
    api.put("Other", D=GUIDE)
    [(id, similar), other] = sorted(folded(api, "snapshots"))
    assert ({id, *similar}, other) == (set("ABC"), ("D", None))


def test_distinct_things_with_one_template_stay_apart(api):
    plain = TEMPLATE.format("")

    def texts(*middles):
        return [{"Title": "Shirt", "Text": TEMPLATE.format(it)} for it in middles]

    pairs = {
        "name": [{"Title": it, "Text": plain} for it in ("Alp shirt", "Dune shirt")],
        "opening": [{"Title": "Shop", "Text": f"{it}. {plain}"} for it in ("Alp", "Dune")],
        "number": [{"Text": plain, "Size": it} for it in (40, 42)],
        "field": [{"Text": plain, "Size": it, "Url": "/shirt"} for it in "SM"],
        "date": [{"Text": plain, "Day": it} for it in ("2026-01-01", "2026-01-08")],
        "digits": texts("In size 40.", "In size 42."),
        "code": texts("In size S.", "In size M."),
        "code after 🧵": texts("🧵🧵 In size L only.", "🧵🧵 In size M only."),
        "label": texts("Size: small.", "Size: large."),
        "address": [texts(f"In {it}.")[0] | {"Url": f"/shirt-{it}"} for it in ("red", "blue")],
        "short": [{"Text": "Thanks for the shirt"}] * 2,
        "api": [
            {"Url": f"/v1/{it}", "Text": f"Returns the {it} shirt of the list, or null if none."}
            for it in ("first", "last")
        ],
        "rewritten": [{"Url": "/v1/a", "Text": plain}, {"Url": "/v2/a", "Text": f"Shirt {GUIDE}"}],
    }
    for number, (kind, (first, second)) in enumerate(pairs.items()):
        api.declare(f"T{number}", "Text", Body="Text")
        api.put(f"T{number}", A=first, B=second)
        assert api.found("shirt", Fold=True, Sources=[{"Name": f"T{number}"}]) == "AB", kind


def test_a_patched_number_parts_copies(api):
    api.put(A={"Text": GUIDE, "Size": 1}, B={"Text": GUIDE, "Size": 1})
    assert folded(api, "snapshots") == [("A", ["B"])]
    api.call("PATCH", "/api/tables/T/records/B", {"Size": 2})
    assert folded(api, "snapshots") == [("A", None), ("B", None)]


@pytest.mark.parametrize("pages", [150, 400])
def test_pages_of_results_name_each_record_once(api, pages):
    chance, records = random.Random(pages), {}
    for page in range(pages):
        words = [f"w{chance.randrange(999)}" for _ in range(chance.randint(30, 60))]
        for version in ("v1", "v2", "stable"):
            records[f"/{version}/p{page}"] = " ".join(["fox", *words[chance.randrange(4) :]])
    api.put(**records)
    answers = [api.search("fox", Fold=True, Offset=it, Limit=90) for it in range(0, 630, 90)]
    hits = [hit for answer in answers for hit in answer["Hits"]]
    assert {answer["Total"] for answer in answers} == {len(hits)}
    assert sorted(it for hit in hits for it in [hit["Id"], *hit.get("Similar", ())]) == sorted(
        records
    )
    assert all(hit["Id"].startswith("/stable/") for hit in hits[:150])
    assert all(len(hit["Similar"]) == 2 for hit in hits[:150])
