from datetime import UTC, datetime, timedelta

import pytest

FOX = "The quick brown fox jumped over the lazy dog"
DOG = "The brown dog chased after the fox."


def fields(**importances):
    return [{"Fields": [{"Name": name, "Importance": it} for name, it in importances.items()]}]


@pytest.mark.parametrize("importance", [1, 3, 100])
def test_swapping_importance_swaps_the_order(api, importance):
    api.put(
        A={"Subject": "about a fox", "Text": "nothing much to say here"},
        B={"Subject": "about a hen", "Text": "a fox came to the farm"},
    )
    assert api.ids("fox", Sources=fields(Subject=importance, Text=0)) == ["A", "B"]
    assert api.ids("fox", Sources=fields(Subject=0, Text=importance)) == ["B", "A"]


def test_words_side_by_side_rank_higher(api):
    api.put(dog=DOG, fox=FOX)
    assert api.ids("brown fox") == ["fox", "dog"]
    shares = {"Frequency": 60, "Location": 20, "Distance": 20}
    assert api.ids("brown fox", Ranking=shares) == ["fox", "dog"]
    assert api.ids("brown fox", Ranking={"Frequency": 1}) == ["dog", "fox"]


@pytest.mark.parametrize(
    ("ranker", "phrase", "worse", "better"),
    [
        ("Frequency", "fox", "fox hen hen", "fox fox hen"),
        ("Location", "fox", "hen " * 30 + "fox", "fox" + " hen" * 30),
        ("Distance", "red fox", "red hen hen fox", "red fox hen hen"),
        ("Distance", "red fox", "fox red hen", "red fox hen"),
        ("Distance", "top of the hill", "top hen of the hill", "top of the hill hen"),
        ("Exact", "running", "runs far", "running far"),
        ("Exact", "red fox", "fox red", "Red Fox"),
        ("PageRank", "fox", {"Text": "fox", "PageRank": 0.5}, {"Text": "fox", "PageRank": 9}),
        ("Freshness", "fox", "fox", {"Text": "fox", "Sent": "2020-01-01"}),
    ],
)
def test_each_ranker_prefers_what_it_says(api, ranker, phrase, worse, better):
    api.put(worse=worse, better=better)
    hits = api.search(phrase, Ranking={ranker: 7})["Hits"]
    assert [hit["Id"] for hit in hits] == ["better", "worse"]
    assert 1 >= hits[0]["Score"] > hits[1]["Score"]
    assert list(hits[0]["Scoring"]) == [ranker]


def test_freshness_halves_in_a_year(api):
    sent = (datetime.now(UTC) - timedelta(days=365)).isoformat()
    api.put(A={"Text": "fox", "Sent": sent})
    assert api.hit("fox", Ranking={"Freshness": 1})["Score"] == pytest.approx(0.5, abs=0.001)


def page(*sections):
    text, headings = "", []
    for heading, body in sections:
        headings.append(f"{len(text)} {heading.lower().replace(' ', '-')}")
        text += f"{heading}\n{body}\n"
    return {"Title": sections[0][0], "Text": text, "Headings": headings}


@pytest.mark.parametrize("phrase", ["window functions", "functions of a window"])
def test_section_prefers_a_heading_to_words_that_are_repeated(api, phrase):
    named = page(("Manual", "hen " * 300), ("Window functions", "They read rows."))
    api.put("Pages", named=named, repeats=page(("Notes", "On window functions. " * 9)))
    assert api.ids(phrase, Ranking={"Section": 1}) == ["named", "repeats"]
    assert api.ids(phrase, Ranking={"Frequency": 1}) == ["repeats", "named"]
    assert all(hit["Scoring"]["Section"] for hit in api.search(phrase)["Hits"])


@pytest.mark.parametrize(
    ("ranker", "lifted"), [("PageRank", {"PageRank": 50}), ("Freshness", {"Sent": "2999-01-01"})]
)
def test_a_large_share_lifts_a_record_into_the_best_hundred(api, ranker, lifted):
    plain = {"Text": "fox fox", "PageRank": 0, "Sent": "2001-01-01"}
    api.put(**{f"r{n}": plain for n in range(120)}, lifted=plain | {"Text": "fox hen"} | lifted)
    assert api.ids("fox", Ranking={"Frequency": 1, ranker: 1})[0] == "lifted"


def test_keywords_count_as_the_very_top(api):
    late = "hen " * 50 + "fox"
    api.put("Pages", A={"Description": late}, B={"Keywords": late})
    assert api.ids("fox", Ranking={"Location": 1}) == ["B", "A"]


def test_scoring_and_explain_account_for_every_point(api):
    records = {
        f"r{n}": {"Title": "brown fox", "Text": FOX + " hen" * n, "PageRank": n / 9}
        for n in range(120)
    }
    api.put("Pages", **records)
    hits = api.search('brown fox "lazy dog"', Explain=True, Offset=90, Limit=20)["Hits"]
    hits += api.search("brown fox", Explain=True, Limit=1)["Hits"]
    for hit in hits:
        assert sum(hit["Scoring"].values()) == pytest.approx(hit["Score"])
        for ranker, points in hit["Scoring"].items():
            parts = [part["Points"] for part in hit["Explain"] if part["Ranker"] == ranker]
            assert sum(parts) == pytest.approx(points, abs=1e-6)
    named = {(it["Ranker"], it.get("Word"), it.get("Field")) for it in hits[-1]["Explain"]}
    assert named >= {
        ("Frequency", "fox", "Title"),
        ("Frequency", "fox", "Text"),
        ("Distance", "brown fox", "Text"),
        ("Exact", "brown fox", "Title"),
        ("PageRank", None, None),
    }


@pytest.mark.parametrize(
    "text", [lambda n: "fox", lambda n: "hen " * (n % 7) + "fox red" * (n % 3)]
)
def test_pages_of_results_neither_repeat_nor_skip(api, text):
    for start in range(0, 250, 50):
        api.put(**{f"r{n}": text(n) + " fox" for n in range(start, start + 50)})
    pages = [api.search("red fox", Limit=10, Offset=n)["Hits"] for n in range(0, 250, 10)]
    hits = [hit for page in pages for hit in page]
    assert sorted(hit["Id"] for hit in hits) == sorted(f"r{n}" for n in range(250))
    assert [hit["Score"] for hit in hits] == sorted((hit["Score"] for hit in hits), reverse=True)


def test_past_a_thousand_matches_the_best_still_come(api):
    api.put(**{f"r{n}": "fox hen hen" for n in range(999)}, best="fox fox")
    assert not api.search("fox")["Narrow"]
    api.put(more="fox hen hen")
    answer = api.search("fox", ExactTotal=True)
    assert (answer["Narrow"], answer["Total"], len(answer["Hits"])) == (True, 1001, 100)
    assert answer["Hits"][0]["Id"] == "best"


def test_sources_come_as_one_ranked_list(api):
    api.put("Mail", m1={"Subject": "fox hen hen hen"}, m2={"Subject": "red fox"})
    api.put("Notes", n1="the red and wily fox", n2="hen")
    assert api.ids("red fox") == ["m2", "n1", "m1"]
    assert api.ids("red fox", Sources=[{"Name": "Notes"}, {"Name": "Notes"}]) == ["n1"]
    assert api.ids("red fox", Sources=[{"Fields": [{"Name": "Subject"}]}]) == ["m2", "m1"]
    assert api.ids("red fox", Sources=[]) == []
