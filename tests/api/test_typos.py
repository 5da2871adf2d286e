"""Typos, unfinished words, and suggestions that find something."""

import pytest

from findwell import Client, NewKey, SearchRequest

MANUAL = {
    "A": {"Title": "pg_dump", "Text": "pg_dump saves a database during the night, when due"},
    "B": {"Title": "Settings", "Text": "max_wal_size limits the log. It is due to change"},
    "C": {"Title": "os.path", "Text": "os.path.join joins paths, and json.dumps writes JSON"},
    "D": {"Title": "Window functions", "Text": "a window function reads a frame of rows"},
    "E": {"Title": "Shop", "Text": "headphones, a red polo shirt and part AB-1234 for 2024"},
    "F": {"Title": "Full backups", "Text": "a full vacuum of the café takes sha256 sums"},
    "G": {"Title": "ArrayList", "Text": "The methods are add and clear. See sqlite3.connect"},
    "H": {"Title": "Full disks", "Text": "full or not, a disk has a polo mint shape"},
    "I": {"Title": "Connections", "Text": "sqlite3_open makes one"},
}


@pytest.fixture
def manual(api):
    api.put(**MANUAL)
    return api


def outline(answer):
    return [
        (hit["Id"], pytest.approx(hit["Score"], abs=0.01), hit["Body"], hit["BodyPositions"])
        for hit in answer["Hits"]
    ]


def test_a_phrase_with_a_typo_is_answered_as_the_intended_one(manual):
    meant = {
        "vacum": "vacuum",
        "VACUM ful": "vacuum full",
        "databsae -shirt": "database -shirt",
        "+windwo Title:functoins": "+window Title:functions",
        '"window fucntion"': '"window function"',
        "pg_dmup": "pg_dump",
        "max_wal_sise": "max_wal_size",
        "os.path.jion": "os.path.join",
        "jsno.dumps": "json.dumps",
        "sqlite3.conect": "sqlite3.connect",
        "sqlite3_opne": "sqlite3_open",
        "🙂 caffe": "🙂 café",
    }
    for typed, intended in meant.items():
        found = manual.search(typed, Typos=True)
        assert (found["Corrected"], found["DidYouMean"]) == (intended, None)
        assert outline(found)[0] == outline(manual.search(intended))[0], typed
        assert manual.search(typed)["DidYouMean"] == intended
        assert "Corrected" not in manual.search(typed)


def test_words_are_parted_and_joined_and_names_fall_back_to_their_parts(manual):
    meant = {
        "poloshirt": ("polo shirt", "E"),
        "+poloshirt": ("+polo_shirt", "E"),
        "head phones": ("headphones", "E"),
        '"head phones"': ('"headphones"', "E"),
        "data base": ("database", "A"),
        "max_walsize": ("max_wal_size", "B"),
        "mxa_wla_size": ("max_wal_size", "B"),
        "ArrayList.add": ("ArrayList add", "G"),
        "ArrayLsit.add": ("arraylist add", "G"),
    }
    for typed, (intended, first) in meant.items():
        found = manual.search(typed, Typos=True)
        assert (found.get("Corrected"), found["Hits"][0]["Id"]) == (intended, first)
    assert manual.found("ArrayList.add") == manual.found("+ArrayList.add", Typos=True) == ""


def test_two_words_that_stand_in_a_row_also_find_their_compound(api):
    api.put(A="a book shelf", B="an oak bookshelf", C="an old book")
    found = api.search("book shelf", Typos=True)
    assert [hit["Id"] for hit in found["Hits"]] == ["A", "B", "C"] and "Corrected" not in found
    assert api.found("book shelf", Typos=True, Match="all") == "AB"


def test_numbers_codes_and_prohibited_words_are_not_bent(manual):
    for typed in ["2025", "sha265", "+AB-1243", "+AC-1234", "JSNO", "10.0.0.1", "+vacum~x -full"]:
        assert manual.found(typed, Typos=True) == "", typed
    assert manual.found("vacuum -vacum", Typos=True) == "F"


def test_a_right_word_stays_above_its_neighbours(api):
    api.declare(
        "T", {"Name": "Title", "Importance": 9}, {"Name": "Votes", "Type": "Number"}, Rank="Votes"
    )
    trials = {
        f"n{n}": {"Title": "trial", "Text": "trial by trial", "Votes": 99} for n in range(120)
    }
    api.put(**trials, right={"Title": "Walks", "Text": "a trail " + "and more " * 500})
    for keys in [{}, {"Match": "all"}, {"Prefix": True}]:
        found = api.search("trail", Typos=True, **keys)
        assert (found["Hits"][0]["Id"], found["Total"]) == ("right", 121)
        assert found["DidYouMean"] == "trial" and "Corrected" not in found
    assert api.ids("trail", Typos=True, Sort=["-Votes"]) == ["right"]
    assert api.search("trial", Typos=True)["Total"] == 120


def test_a_word_is_right_in_another_punctuation_or_with_another_ending(api):
    api.put(A="Wi-Fi in the U.S.A.", B="a trail", C="usage")
    api.put(**{f"n{n}": "the wiki of trials" for n in range(9)})
    for typed, first in [("wifi", "A"), ("trails", "B"), ("usa", "A")]:
        found = api.search(typed, Typos=True, Prefix=True)
        assert (found["Hits"][0]["Id"], found.get("Corrected")) == (first, None), typed
    api.put(**{f"n{n}": "usage" for n in range(9)})
    assert api.ids("usa", Prefix=True)[-1] == "A"


def test_a_commoner_neighbour_is_offered_only_if_the_whole_phrase_finds_it(api):
    api.put(**{f"n{n}": "a trial" for n in range(9)}, right="trail mix")
    assert api.search("trail", Typos=True)["DidYouMean"] == "trial"
    found = api.search("trail mix", Typos=True, Match="all")
    assert (found["Total"], found["DidYouMean"]) == (1, None)


def test_a_page_with_the_same_typo_does_not_switch_correction_off(api):
    api.put(typo="we recieve it by pg_dmup", A="receive by pg_dump", B="pg_dump, to receive mail")
    for typed in ["recieve", "pg_dmup", '"recieve"']:
        first, *others = api.ids(typed, Typos=True)
        assert (first, sorted(others)) == ("typo", ["A", "B"]), typed
    api.put(**{f"n{n}": "receive more" for n in range(50)})
    found = api.search("recieve", Typos=True)
    assert (found["Corrected"], found["Hits"][-1]["Id"]) == ("receive", "typo")


def test_the_words_around_a_typo_choose_its_correction(api):
    api.put(A="a cold drink", B="cord", C="cord", D="the power cord")
    assert api.search("cokd drink", Typos=True)["Corrected"] == "cold drink"
    assert api.search("power cokd", Typos=True)["Corrected"] == "power cord"


def test_a_wrong_ending_is_mended_without_a_word(api):
    api.put(A="generator", B="generate", C="generated", D="generates", E="generating")
    found = api.search("generatorr", Typos=True)
    assert (found["Corrected"], found["Hits"][0]["Id"]) == ("generator", "A")
    found = api.search("generatings", Typos=True)
    assert (found.get("Corrected"), found["Hits"][0]["Id"]) == (None, "E")


def test_an_unfinished_word_ranks_as_the_likeliest_whole_one(manual):
    meant = {
        "vac": "vacuum",
        "window fu": "window function",
        "pg_du": "pg_dump",
        "json.du": "json.dumps",
        "os.path.j": "os.path.join",
        "+Title:sett": "+Title:settings",
    }
    for typed, intended in meant.items():
        found = manual.search(typed, Prefix=True)
        assert outline(found)[0] == outline(manual.search(intended))[0], typed
        assert "Corrected" not in found
    for typed, corrected in {"windwo fu": "window fu", "haedph": "headphones"}.items():
        assert manual.search(typed, Prefix=True, Typos=True)["Corrected"] == corrected
    assert manual.ids("os.ptah.jo", Prefix=True, Typos=True) == ["C"]


def test_only_the_last_word_may_be_unfinished_and_finds_all_that_start_so(api):
    api.put(A="car", B="carpet carpet", C="cargo ship", D="scar")
    assert api.found("car", Prefix=True) == "ABC"
    assert api.found("ship car", Prefix=True, Match="all") == "C"
    for typed in ["carp ", '"carp"', "carp zebra", "scar -sca"]:
        assert api.found(typed, Prefix=True) == ("D" if "scar" in typed else ""), typed


def test_a_whole_word_comes_before_longer_ones_and_keywords_are_found_too(api):
    api.declare(
        "T",
        {"Name": "Title", "Importance": 4},
        *({"Name": it, "Type": "Keyword"} for it in ["Sku", "Brand"]),
    )
    api.put(A="my car", B={"Title": "carpet", "Sku": "AB-1234", "Brand": "Weavewell"})
    assert api.ids("car", Prefix=True) == ["A", "B"]
    assert api.ids("AB-12", Prefix=True) == api.ids("weav", Prefix=True) == ["B"]
    assert api.ids("weavwell", Typos=True) == ["B"]


def test_every_completion_has_a_hit(manual):
    offered = {
        "pg_du": ["pg_dump"],
        "json.du": ["json.dumps"],
        "max_wal_s": ["max_wal_size"],
        "Title:fu": ["Title:full", "Title:functions"],
        '"polo mint" sh': ['"polo mint" shape'],
        "polo -mint sh": ["polo -mint shirt", "polo -mint shop"],
        "-fu": [],
        "zebra fu": [],
    }
    for typed, expected in offered.items():
        assert sorted(manual.server.client.suggest(typed)) == expected
        assert all(manual.found(it, Match="all") for it in expected)


def test_a_correction_has_a_hit_under_the_filters(api):
    api.put(A={"Text": "marmot", "Kind": "a"}, B={"Text": "marmot", "Kind": "a"})
    api.put(C={"Text": "marmite", "Kind": "b"}, D={"Text": "toast", "Kind": "c"})
    for kind, meant in {"a": "marmot", "b": "marmite", "c": None}.items():
        assert api.search("marmat", Filter={"Kind": kind})["DidYouMean"] == meant
        assert api.search("marmat", Filter={"Kind": kind}, Typos=True).get("Corrected") == meant
    assert api.search("+toast +marmat")["DidYouMean"] is None


def test_hidden_records_change_no_answer(manual):
    manual.put(**{id: record | {"Group": "all"} for id, record in MANUAL.items()})
    key = manual.server.client.create_key(NewKey(role="search", filter={"Group": "all"}))
    limited = Client(manual.server.url, key.key)
    typed = [
        "vacum",
        "vac",
        "v",
        "pg_du",
        "pg_dmup",
        "head phones",
        "ArrayList.add",
        "takeovre",
        "fu",
    ]

    def answers():
        found = [limited.search(SearchRequest(phrase=it, typos=True, prefix=True)) for it in typed]
        return [
            (it.total, it.corrected, it.did_you_mean, [hit.id for hit in it.hits]) for it in found
        ] + [(limited.suggest(it), limited.search(it).did_you_mean) for it in typed]

    before = answers()
    text = "vacum vacate pg_dust pg_dmup head phones ArrayList.add takeover fudge"
    manual.put(**{f"hidden{n}": {"Text": text, "Group": "board"} for n in range(30)})
    assert answers() == before


def test_a_count_is_that_of_the_corrected_phrase(manual):
    found = manual.search("vacum window", Typos=True, Limit=0)
    assert (found["Corrected"], found["Total"]) == ("vacuum window", 2)


def test_the_short_form_takes_the_keys(manual):
    found = manual.call("GET", "/api/search?q=windwo+fu&typos=1&prefix=1&fold=1")
    assert (found["Corrected"], found["Hits"][0]["Id"]) == ("window fu", "D")
    assert manual.call("GET", "/api/search?q=windwo+fu&typos=0")["Total"] == 0
