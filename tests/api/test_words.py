"""Which texts a phrase matches: analysis and syntax."""

from urllib.parse import urlsplit

import pytest

from engine.model.analysis import STEMMERS
from support.websites import wait_until

CASES = {
    "programming languages": (
        ["notes on C++", "notes on C#", "notes on C", "C++17"],
        {"C++": "AD", "c#": "B", "c": "C", "+c++ +notes": "A", "(C++)": "AD"},
    ),
    "names with parts": (
        ["2031_HarbourBudget_draft.txt", "HTTPServer sha256sum", "nothing here"],
        {"harbour budget": "A", "harbourbudget": "A", "draft": "A", "+http +server +256": "B"},
    ),
    "addresses": (
        ["write to desk@bluefin.example", "desk@redfin.example"],
        {"bluefin": "A", "+bluefin.example": "A", "+desk@bluefin.example": "A", "desk": "AB"},
    ),
    "apostrophes": (
        ["five o\u2019clock", "six o'clock", "the fox's den", "l'avion"],
        {"o'clock": "AB", "o\u2019clock": "AB", "fox": "C", "den\u2019s": "C", "d'avion": "D"},
    ),
    "scripts without spaces": (
        ["明天图书馆开放", "书在体育馆", "東京タワーへ行く", "서울에서 만나요", "ผมชอบกินข้าวผัด"],
        {"图书馆": "A", "书馆开": "A", "图书馆几点开放": "A", "ﾀﾜｰ": "C", "서울": "D", "ข้าว": "E"},
    ),
    "stop words": (
        ["top of the hill", "top hill", "top in a hill"],
        {
            '"top of the hill"': "A",
            '"of the"': "A",
            "“top hill”": "B",
            "of the": "A",
            "the hill": "ABC",
            "+the hill": "A",
            "hill -the": "BC",
        },
    ),
    "capitals that spell a stop word": (
        ["the WHO report", "a report", "cats and dogs"],
        {"WHO says": "A", "who says": "", "report AND mice": "AB"},
    ),
    "stray signs": (
        ["copper kettle", "push --force"],
        {
            '"copper kettle': "A",
            'copper"': "A",
            '"': "",
            '""': "",
            '("kettle copper")': "",
            "(ket*),": "A",
            "+ copper -": "A",
            "copper +& ~ *": "A",
            "--force": "B",
            "\0copper\\": "A",
        },
    ),
    "versions": (
        ["release 3.11.2.", "3 of 11 in 2 days", "python3.11 and v2.7.18"],
        {"+3.11.2": "A", "+3.11": "C", "2.7.18": "C", "11": "B"},
    ),
    "dotted names": (
        ["os.path.join and max_wal_size", "join the path of os"],
        {"os.path.join": "A", "join": "AB", "max_wal_size": "A", "wal": "A", "max_wal_s*": "A"},
    ),
    "colons": (
        ["std::map at 12:30", "a map of 30 std"],
        {"std::map": "A", "12:30": "A", "site:map": ""},
    ),
    "case, accents and endings": (
        ["Café running Größe", "cafe\u0301 runs", "ΟΔΌΣ Ёлка İstanbul hy\u00adphen"],
        {
            "CAFE": "AB",
            "run": "AB",
            '"running"': "A",
            "grosse": "A",
            "+οδος +елка +istanbul +hyphen": "C",
        },
    ),
    "required and prohibited": (
        ["red fox", "red hen", "lazy brown dog", "brown lazy dog"],
        {
            "fox hen": "AB",
            "+red fox": "AB",
            "+red +foxes": "A",
            "red -hens": "A",
            'dog -"lazy dog"': "C",
            '"lazy dog" red': "D",
            "red-dog": "ABCD",
            "+lazy-dog": "D",
        },
    ),
    "near spellings and starts": (
        ["vacuum cleaner", "vacant room", "vacuole"],
        {"vacum~": "A", "vaucum~": "A", "vac*": "ABC", "vac* -vacu*": "B", "VACUU*": "A"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_phrases_match(api, name):
    texts, expected = CASES[name]
    api.put(**dict(zip("ABCDE", texts, strict=False)))
    assert {phrase: api.found(phrase) for phrase in expected} == expected


def test_a_value_past_lucenes_term_limit_is_indexed(api):
    api.declare("T", "Title", "Text", {"Name": "Keywords", "Type": "Keyword"})
    huge = "語" * 12_000
    api.put(A={"Title": huge, "Keywords": huge, "Text": "pebble " + "x" * 40_000}, B="gravel")
    assert (api.found("pebble"), api.found("gravel")) == ("A", "B")
    assert api.found("", Filter={"Keywords": huge}) == "A"
    assert api.found("", Filter={"Keywords": huge + "語"}) == ""
    assert api.call("GET", "/api/tables/T")["Unindexed"] == []


def test_each_text_filter_decides_what_matches(api):
    api.declare(
        "T", "Text", {"Name": "Name", "Type": "TinyString"}, {"Name": "From", "Type": "Email"}
    )
    api.put(A="The Runners", B={"Name": "The Runners"}, C={"From": " The Runners "})
    assert api.found("runner") == "A"
    assert api.found("runners") == "AB"
    assert api.found("the fox") == "B"
    assert api.found("the runners") == api.found('"THE runners"') == "ABC"


def test_a_word_is_looked_for_in_the_field_before_its_colon(api):
    api.put(A={"Subject": "red fox", "Text": "hen"}, B={"Subject": "hen", "Text": "red fox"})
    assert api.found("Subject:fox") == api.found('subject:"red fox"') == "A"
    assert api.found("fox -Subject:hen") == "A"
    assert api.found("+Text:fo*") == "B"


def test_a_number_or_date_after_a_colon_filters(api):
    api.put(A={"Text": "fox", "Year": 2021, "Sent": "2021-03-01T10:00"}, B={"Text": "fox"})
    assert api.found("fox year:2021") == api.found("Sent:2021-03-01") == "A"
    assert (api.found("fox -Year:2021"), api.found("Year:soon")) == ("B", "")


def test_a_long_run_of_characters_is_a_phrase_like_any_other(api):
    run = "".join(map(chr, range(0x4E00, 0x4E00 + 8000)))
    api.put(A=run[:2], B=run[-2:], C="fox", D=run[5] + run[7], E=run[4003:4005])
    assert api.found(run) == "ABE"


def test_a_pasted_text_finds_its_record_first_and_those_with_any_of_its_words(api):
    words = [f"w{n}x" for n in range(1200)]
    api.put(A=" ".join(words), B=words[0], C=" ".join(words[-300:]), D="fox", E="w1x hen")
    found = api.search(" ".join(words) + " -hen")
    assert [hit["Id"] for hit in found["Hits"]] == ["A", "C", "B"]
    assert api.marked(found["Hits"][2]) == [words[0]] and not found.get("Notice")


@pytest.mark.parametrize("length", [105, 400])
@pytest.mark.parametrize("script", ["Latin", "Han"])
def test_a_pasted_text_is_found_among_pages_of_many_fields_and_languages(api, script, length):
    latin = [
        f"word{'abcdefghij'[n % 10]}{'klmnopqrst'[n // 10 % 10]}{'uvwx'[n // 100]}ing"
        for n in range(length)
    ]
    han = "".join(map(chr, range(0x4E00, 0x4E00 + length)))
    text = " ".join(latin) if script == "Latin" else f"{han[:50]} {han[50:]}"
    fields = dict.fromkeys(["Title", "H1", "Description", "Keywords", "Author", "Anchors"], "fox")
    others = {
        it: fields | {"Url": f"https://a.example/{it}", "Text": "hen", "Language": it}
        for it in ("en", "de", "nl", "fr", "es", "it", "pt", "sv", "da", "fi", "ru", "tr")
    }
    api.put("Pages", A=text, B=text[-10:], **others)
    assert api.ids(text) == ["A", "B"]


def test_a_field_left_out_of_sources_cannot_be_reached_by_name(api):
    api.put(A={"Text": "hen", "Secret": "fox"})
    assert api.found("Secret:fox", Sources=[{"Fields": [{"Name": "Text"}]}]) == ""


def test_site_and_type_narrow_pages(api):
    api.put(
        "Pages",
        A={"Text": "fox", "Host": "example.org", "MimeType": "text/html"},
        B={"Text": "fox hen", "Host": "docs.example.org", "MimeType": "application/pdf"},
        C={"Text": "fox", "Host": "notexample.org", "MimeType": "application/pdf"},
    )
    assert api.found("fox site:Example.org") == api.found("site:https://example.org/") == "AB"
    assert api.found("fox type:pdf") == api.found("type:application/pdf") == "BC"
    assert api.found("fox -site:docs.example.org type:PDF type:html") == "AC"
    assert api.found("type:pdf -hen") == "C"


def test_another_tables_columns_leave_the_filters_of_a_phrase_alone(api):
    api.put(
        "Pages",
        A={"Text": "fox", "Host": "example.org", "MimeType": "text/html", "Year": 2020},
        B={"Text": "fox", "Host": "wiki", "MimeType": "application/pdf", "Year": 2021},
    )
    api.put(
        "Stock",
        C={"Text": "fox", "Type": "cotton shirt", "Site": "North Leeds", "Year": "unknown"},
        D={"Text": "fox", "Type": "PDF", "Site": "shop.example.org", "Year": "2021"},
    )
    api.put("Parts", E={"Text": "fox", "type": 3, "site": "York", "year": 2021})
    expected = {
        "fox type:pdf": "BD",
        "Type:application/pdf": "B",
        "fox -type:pdf": "ACE",
        "fox site:example.org": "AD",
        "Site:example.org": "AD",
        "fox site:wiki": "B",
        "site:york": "E",
        "fox Year:2021": "BDE",
        "type:3": "E",
        "type:shirt": "C",
        "Type:cot*": "C",
        "Site:leeds": "C",
        "Year:unknown": "C",
    }
    assert {phrase: api.found(phrase) for phrase in expected} == expected
    assert api.found("type:pdf", Sources=[{"Fields": [{"Name": "Text"}]}]) == "B"


def test_site_with_a_port_gives_that_ports_pages(api):
    urls = {
        "A": "http://wiki.example:8804/",
        "B": "http://wiki.example:88040/",
        "C": "http://wiki.example/a:8804/",
        "D": "https://wiki.example/",
        "E": "https://docs.wiki.example:8804/" + "längé/" * 60,
        "F": "http://other.example:8804/wiki.example:8804/",
        "G": "http://[::1]:8804/",
        "H": "http://[::1]/",
    }
    api.put(
        "Pages",
        **{
            id: {"Url": it, "Host": urlsplit(it).hostname, "Text": "fox"} for id, it in urls.items()
        },
    )
    api.put("Machines", M={"Host": "wiki.example:8804"}, N={"Host": "wiki.example"})
    expected = {
        "site:wiki.example:8804": "AEM",
        "fox site:http://Wiki.example:8804/a": "AE",
        "fox -site:wiki.example:8804": "BCDFGH",
        "fox site:wiki.example": "ABCDE",
        "site:wiki.example:80": "C",
        "site:wiki.example:443 site:other.example:8804": "DF",
        "site:wiki.example:1": "",
        "site:[::1]": "GH",
        "site:[::1]:8804": "G",
        "site:[::1]:80": "H",
    }
    assert {phrase: api.found(phrase) for phrase in expected} == expected


def test_match_all_requires_all_but_stop_words(api):
    api.put(A="red fox", B="red hen", C="to be or not")
    assert api.found("the red foxes", Match="all") == "A"
    assert api.found("to be", Match="all") == "C"
    assert api.found("to be the", Match="all") == ""


def test_a_literal_phrase_has_no_syntax(api):
    api.put(A="red fox", B="hen", C="foxglove")
    assert api.found('-red +hen "fox*', Literal=True) == "AB"


def test_prohibitions_alone_give_a_notice(api):
    api.put(A="red fox")
    answer = api.search("-hen")
    assert (answer["Hits"], answer["Total"]) == ([], 0)
    assert "Add a word" in answer["Notice"]


def test_stop_words_are_those_of_the_largest_table(api):
    api.put("Pages", **{f"n{n}": "a manual" for n in range(9)})
    api.declare("Archiv", "Text", Language="de")
    api.put("Archiv", A="Die Anleitung")
    wait_until(lambda: api.search("the manual", Match="all")["Total"] == 9)


def test_a_phrase_of_a_thousand_words_works(api):
    api.put(A="w17 w900", B="w5", C="other")
    assert api.ids(" ".join(f"w{n}" for n in range(1200))) == ["A", "B"]


@pytest.mark.parametrize(
    ("language", "text", "phrase"),
    [
        ("de-AT", "die Häuser", "Haus"),
        ("French", "les chevaux", "cheval"),
        ("pt", "informação", "informações"),
        ("fra", "publiées", "publier"),
        ("es", "información", "informaciones"),
        ("es", "las bibliotecas", "biblioteca"),
        ("ru", "книгами", "книга"),
        ("fi", "taloissa", "talo"),
        ("nb", "bøkene og bilene", "bil"),
        ("tr", "kitapları", "kitap"),
    ],
)
def test_a_page_is_stemmed_in_its_own_language(api, language, text, phrase):
    api.put("Pages", A={"Text": text, "Language": language}, B={"Text": text, "Language": "sw"})
    assert api.found(phrase) == "A"


def test_accents_tell_a_word_from_a_stop_word_but_may_be_left_out(api):
    api.put("Pages", A={"Text": "långt hår", "Language": "sv"}, B={"Text": "här", "Language": "sv"})
    assert api.found("hår xyz") == api.found("langt") == "A"


def test_every_language_has_its_stemmer_and_stop_list(api):
    api.put("Pages", **{code: {"Text": "k9", "Language": code} for code in STEMMERS})
    assert api.search("k9")["Total"] == len(STEMMERS) == 32


def test_a_stop_word_of_one_language_is_a_word_in_another(api):
    german = {"Language": "de", "Text": "es war ein Haus"}
    api.put("Pages", A=german, B=german, C={"Language": "en", "Text": "wars"})
    assert api.found("war peace") == "C"
    assert api.found("war") == "ABC"


def test_an_unknown_word_gets_a_correction_that_finds_something(api):
    api.put(A="vacuum die Größe", B="vacuum", C="vacuun")
    assert api.search('+vacuus -"red hen" grose')["DidYouMean"] == '+vacuum -"red hen" größe'
    assert api.search("vacuum")["DidYouMean"] is None
    api.call("DELETE", "/api/tables/T/records/A")
    assert api.search("grose")["DidYouMean"] is None


def test_completions_fit_the_words_before_them(api):
    api.put(A="window functions", B="functional index", C="functional café")

    def completions(text):
        return api.server.client.suggest(text)

    assert completions("Func") == ["functional", "functions"]
    assert completions("window fu") == ["window functions"]
    assert completions("+caf") == ["+café"]
    assert (
        completions("") == completions("zz") == completions("图书") == completions("window ") == []
    )
