import pytest


@pytest.fixture
def mail(api):
    api.declare("T", "Text", "Colour", {"Name": "Tag", "Type": "Keyword"})
    api.put(
        A={"Text": "fox", "Tag": ["x", "Y"], "Colour": "Red", "Size": 3, "Read": True},
        B={"Text": "fox", "Tag": "y", "Colour": "red", "Size": [1, 10.5], "Read": False},
        C={"Text": "hen", "Colour": "Blue", "Sent": "2026-01-31T23:30:00Z"},
    )
    api.put(D={"Text": "fox", "Colour": "Red", "Sent": "2026-02-01T00:30:00+02:00", "Size": -2})
    return api


def test_filters_select(mail):
    cases = [
        ({"Tag": "y"}, "B"),
        ({"Tag": ["Y", "y"], "Read": True}, "A"),
        ({"Tag": []}, ""),
        ({"Colour": " RED"}, "ABD"),
        ({"Size": [3, 10.5]}, "AB"),
        ({"Size": {"From": 3, "To": 10}}, "A"),
        ({"Size": {"To": 1}}, "BD"),
        ({"Sent": {"To": "2026-01-31"}}, "CD"),
        ({"Sent": "2026-01-31"}, "CD"),
        ({"Sent": {"From": "2026-01-31T23:30"}}, "C"),
        ({"$Not": {"Colour": "red"}}, "C"),
        ({"$Not": {"Colour": "red", "Read": True}}, "BCD"),
        ({"$Any": [{"Size": -2}, {"Tag": "x"}]}, "AD"),
        ({"$Exists": ["Sent", "Size"]}, "D"),
        ({"Tag": {"$Exists": False}}, "CD"),
        ({"Tag": {"$Not": ["x"]}}, "BCD"),
        ({}, "ABCD"),
    ]
    assert [(given, mail.found("", Filter=given)) for given, _ in cases] == cases
    assert mail.found("fox", Filter={"$Exists": "Sent"}) == "D"


@pytest.mark.parametrize(
    ("given", "code", "path", "words"),
    [
        ({"Siez": 1}, "unknown_field", "Filter.Siez", "Did you mean 'Size'?"),
        ({"Size": "3"}, "bad_filter", "Filter.Size", "takes a number"),
        ({"Sent": {"From": "31.1.26"}}, "bad_filter", "Filter.Sent.From", "2026-01-31"),
        ({"Sent": {"from": "2026-01-01"}}, "unknown_key", "Filter.Sent.from", "'From'"),
        ({"$not": {}}, "unknown_key", "Filter.$not", "'$Not'"),
        ({"Tag": {"From": "a"}}, "bad_filter", "Filter.Tag", "Ranges need"),
        ({"$Exists": []}, "bad_filter", "Filter.$Exists", "everything"),
        ({"$Any": [3]}, "bad_filter", "Filter.$Any[0]", "object"),
    ],
)
def test_a_bad_filter_says_where_and_why(mail, given, code, path, words):
    error = mail.refusal(Filter=given)
    assert (error["Code"], error["Path"]) == (code, path)
    assert words in error["Message"]


def test_a_table_without_the_field_has_no_match(mail):
    mail.put("Other", E="fox")
    assert mail.found("fox", Filter={"Tag": "y"}) == "B"
    assert mail.found("fox", Filter={"$Not": {"Tag": "y"}}) == "ADE"


def test_facets_count_all_matches_in_their_own_spelling(mail):
    facets = mail.search("fox", Limit=1, Facets=["Tag", "Colour", "Read", "Sent", "Size"])["Facets"]
    counts = {name: [(it["Value"], it["Count"]) for it in each] for name, each in facets.items()}
    assert counts == {
        "Tag": [("Y", 1), ("x", 1), ("y", 1)],
        "Colour": [("Red", 3)],
        "Read": [(False, 1), (True, 1)],
        "Sent": [("2026-01-31T22:30:00Z", 1)],
        "Size": [(-2, 1), (1, 1), (3, 1), (10.5, 1)],
    }


def test_sorting_puts_missing_values_last(mail):
    assert mail.ids("", Sort=["Size"]) == list("DBAC")
    assert mail.ids("", Sort=["-Size"]) == list("BADC")
    assert mail.ids("", Sort=["-Sent", "Read"]) == list("CDBA")
    assert mail.ids("", Sort=["Colour", "Size"])[0] == "C"


def test_text_sorts_and_counts_without_regard_to_case_or_accents(api):
    api.put(A="Zoe", B="Émile", C={"Text": ["eve", "Eve"]}, D="adam")
    assert api.ids("", Sort=["Text"]) == list("DBCA")
    assert {it["Count"] for it in api.search("", Facets=["Text"])["Facets"]["Text"]} == {1}


def test_sorting_covers_all_matches(api):
    for part in range(3):
        api.put(
            **{
                f"r{n}": {"Text": "fox " * (n % 9 + 1), "Name": f"n{n:03}"}
                for n in range(part, 400, 3)
            }
        )
    assert api.ids("fox", Sort=["-Name"], Offset=150, Limit=3) == ["r249", "r248", "r247"]


def test_select_returns_whole_fields(api):
    api.put(A={"Text": "fox " * 2000, "Size": 3, "Other": "x"})
    assert api.hit("fox", Select=["Text", "Size"])["Record"] == {"Text": "fox " * 2000, "Size": 3}
    assert "Record" not in api.hit("fox")


def test_deleting_by_filter(mail):
    path = "/api/tables/T/delete"
    assert (
        mail.call("POST", path, {"Filter": {"Colour": "red", "Size": {"From": 0}}})["Deleted"] == 2
    )
    assert mail.found("") == "CD"
    assert mail.error("POST", path, {"Filter": {}})["Code"] == "bad_value"
    assert mail.error("POST", path, {"Filter": {"$Not": {"Colur": "x"}}})["Code"] == "unknown_field"
    assert mail.call("GET", "/api/tables/T")["Count"] == 2


def test_a_stored_only_field_is_returned_but_not_searched(api):
    api.declare("T", "Text", {"Name": "Note", "Index": False})
    api.put(A={"Text": "fox", "Note": "hen"})
    assert api.found("hen") == ""
    assert api.hit("fox", Select=["Note"])["Record"] == {"Note": "hen"}
    assert api.refusal(Filter={"Note": "hen"})["Code"] == "not_indexed"
