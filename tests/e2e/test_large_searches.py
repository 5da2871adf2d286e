"""Plans on a segment so large that counts are sampled and expansions take several passes.

The index is filled directly, since storing the records too would take far longer.
"""

import math
import string

import pytest
from msgspec.structs import replace
from pytest import approx

from engine.lucene import jvm
from engine.model.changes import Change, NumberField, TextField, TextValue
from engine.search.matches import decode_matches
from engine.search.plan import (
    Clause,
    DocValuesField,
    FacetPlan,
    Filter,
    Plan,
    SearchedField,
    SourcePlan,
    Spelling,
)
from findwell import FindwellError
from support.websites import wait_until

SIZE = 160_000
LETTERS = str.maketrans("0123456789", "abcdefghij")
VISIBLE = Filter("range", "Hidden", ranges=[0, 0])
NUMBER = DocValuesField("Number", numeric=True)

pytestmark = pytest.mark.long


def is_hidden(number):
    return number % 7 == 0


def words(number):
    """`open` and `secret` are in the same visible records, and `secret` in all hidden ones."""
    first = "secret x" if is_hidden(number) else "open secret" if number % 3 == 0 else "x y"
    return f"{first} w{str(number % 5000).translate(LETTERS)}"


@pytest.fixture(scope="module")
def snapshot():
    jvm.start(512, short_lived=True)
    index = jvm.LuceneIndex(None)
    for start in range(0, SIZE, SIZE // 4):
        index.apply([change(number) for number in range(start, start + SIZE // 4)])
        scattered = index.snapshot(0)
    index.compact()
    wait_until(lambda: not index.is_current(scattered))
    yield index.snapshot(0)
    index.close()


def change(number):
    text = TextField("Text", False, [TextValue(words(number))])
    numbers = [NumberField("Hidden", {float(is_hidden(number))}), NumberField("Number", {number})]
    return Change(str(number), number + 1, "en", texts=[text], numbers=numbers)


@pytest.fixture
def find(snapshot):
    def find(*typed, guard=None, filter=None, **keys):
        source = SourcePlan([SearchedField("Text", "Title", 1)], filter, guard, body="Text")
        clauses = [
            Clause(it.rstrip("*"), "allowed", "prefix" if "*" in it else "word", 1, [], [])
            for it in typed
        ]
        plan = replace(Plan.unranked([source], clauses, 10, seconds=600), **keys)
        return decode_matches(jvm.search([snapshot], plan))

    return find


def test_a_common_word_s_rarity_is_close_to_the_exact_one(find):
    holders = sum("open" in words(number) for number in range(SIZE))
    rarity = math.log(1 + (SIZE - holders + 0.5) / (holders + 0.5))
    assert find("open", "absent").best / find("open").best == approx(rarity, rel=0.03)


def test_hidden_records_do_not_show_in_rarity_or_total(find):
    public, secret = (find(word, "absent", guard=VISIBLE) for word in ("open", "secret"))
    assert public == replace(secret, matches=public.matches)
    assert [it.version for it in public.matches] == [it.version for it in secret.matches]
    assert find("open", "absent").best > 1.1 * find("secret", "absent").best


def test_a_total_past_ten_thousand_is_exact_on_request(find):
    holders = sum("open" in words(number) for number in range(SIZE))
    assert (find("open").total, find("open", exact_total=True).total) == (10_001, holders)


def test_a_wide_prefix_finds_and_marks_all_its_words(find):
    late = Filter("range", "Number", ranges=[100_000, SIZE])
    holders = [n for n in range(100_000, SIZE) if " wb" in words(n)]
    found = find("wb*", filter=late, exact_total=True)
    assert found.total == len(holders)
    assert [match.version - 1 for match in found.matches] == holders[:10]
    for match in found.matches:
        text = words(match.version - 1)
        assert match.in_body.marks == [(text.index("wb"), len(text))]


@pytest.mark.parametrize(
    "keys",
    [
        {"clauses": [Clause("w", "allowed", "prefix", 1, [], [])] * 8},
        {"facets": [FacetPlan(NUMBER)] * 4},
        {"facets": [FacetPlan(DocValuesField("Text", numeric=False))] * 8},
        {"facets": [FacetPlan(NUMBER)] * 4, "count": 0},
        {"sort": [replace(NUMBER, descending=True)] * 8},
        {
            "spelling": Spelling("x.y w", [0, 4], completions=8),
            "clauses": [Clause(it, "allowed", "word", 1, [], []) for it in ("x.y", "w")],
            "sequence": [0, 1],
        },
    ],
    ids=["prefixes", "number facets", "text facets", "facets alone", "sorting", "completions"],
)
def test_each_kind_of_work_stops_at_the_deadline(find, keys):
    assert find(seconds=0.002, **keys).timed_out


def test_too_many_facet_values_are_refused(find):
    with pytest.raises(FindwellError) as refusal:
        find(facets=[FacetPlan(NUMBER)] * 32)
    assert (refusal.value.code, refusal.value.path[:7]) == ("search_too_large", "Facets[")
    assert len(find(facets=[FacetPlan(NUMBER)] * 4).facets) == 4


def test_the_budget_counts_what_long_lists_and_near_spellings_take(find):
    lists = [Filter("text", "Text", [f"{n} {m}" for m in range(16)]) for n in range(2000)]
    word = string.ascii_lowercase + "абвгдежзиклмно"
    near = [Clause(word, "allowed", "fuzzy", 1, [], [])] * 190
    for key, keys in {
        "Filter": {"filter": Filter("any", parts=lists)},
        "Phrase": {"clauses": near},
    }.items():
        with pytest.raises(FindwellError) as refusal:
            find(**keys)
        assert (refusal.value.code, refusal.value.path) == ("search_too_large", key)


def test_a_cached_filter_follows_a_patch_of_numbers():
    jvm.start(512, short_lived=True)
    index = jvm.LuceneIndex(None)
    index.apply([change(number) for number in range(2000)])
    guard = Filter("all", parts=[VISIBLE, Filter("range", "Number", ranges=[0, 3])])
    plan = Plan.unranked([SourcePlan([], guard=guard)], [], 10, seconds=600)

    def repeated():
        snapshot = index.snapshot(0)
        answers = [decode_matches(jvm.search([snapshot], plan)) for _ in range(8)]
        return [[match.version - 1 for match in it.matches] for it in answers]

    assert repeated() == [[1, 2, 3]] * 8
    index.apply([Change("2", 3, numbers=[NumberField("Hidden", {1})])])
    index.apply([Change("1500", 1501, numbers=[NumberField("Number", {3})])])
    assert repeated() == [[1, 3, 1500]] * 8
    index.close()


def test_a_request_that_would_take_too_much_memory_is_refused_by_name(server):
    server.client.put("T", "a", {f"F{n}": "fox" for n in range(20)})
    prefixes = " ".join(f"w{n}*" for n in range(500))
    entries = {"$Any": [{"F1": str(n)} for n in range(30_000)]}
    for key, request in {"Phrase": {"Phrase": prefixes}, "Filter": {"Filter": entries}}.items():
        error = server.request("POST", "/api/search", {"Phrase": "x"} | request).json()["Error"]
        assert (error["Code"], error["Path"]) == ("search_too_large", key)
    assert server.client.search("a* b* c* d* e* f* g* h*").total == 1


def test_a_prefix_with_more_occurrences_than_its_buffer_holds(server):
    filler = " ".join(f"p{n}" for n in range(2000))
    texts = {str(n): f"{filler} {'os' if n % 3 else 'so'} p{n} os" for n in range(30)}
    server.client.put_many("T", [{"Id": id, "Text": text} for id, text in texts.items()])
    hits = server.client.search("os.p*").hits
    assert sorted(hit.id for hit in hits) == sorted(id for id in texts if int(id) % 3)
    for hit in hits:
        assert [hit.body[start:end] for start, end in hit.body_positions] == [f"os p{hit.id}"]


def test_a_filter_may_nest_as_deep_as_json(server):
    server.client.put_many("T", [{"Id": "a", "N": 1}, {"Id": "b", "N": 2}])
    filter = {"N": 1}
    for _ in range(28):
        filter = {"$Not": filter, "$Exists": "N"}
    answer = server.request("POST", "/api/search", {"Phrase": "", "Filter": filter}).json()
    assert [hit["Id"] for hit in answer["Hits"]] == ["a"]
