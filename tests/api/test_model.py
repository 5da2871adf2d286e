"""Compares matching with a naive model. FINDWELL_TEST_SEED replays or varies a run."""

import os
import random

import pytest

from findwell import Field, FindwellError, SearchRequest, Source, SourceField, Table

STEMS = {"fox": "fox", "foxes": "fox", "run": "run", "running": "run", "red": "red", "hen": "hen"}
STOP_WORDS = ["the", "of"]
WORDS = [*STEMS, *STOP_WORDS]
TYPES = {"Text": "String", "Name": "TinyString", "Code": "Keyword"}
SEEDS = [int(os.environ["FINDWELL_TEST_SEED"])] if "FINDWELL_TEST_SEED" in os.environ else [1, 2, 3]


def random_text(chance, most):
    return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))


def random_record(chance):
    record = {
        "Text": {sid: random_text(chance, 5) for sid in chance.sample("abc", chance.randint(1, 3))},
        "Name": [random_text(chance, 3) for _ in range(chance.randint(1, 2))],
        "Code": random_text(chance, 2).title(),
        "Size": chance.randrange(5),
    }
    return {name: value for name, value in record.items() if chance.random() < 0.7}


def random_terms(chance):
    """Each is a sign, its text, and whether it is quoted."""
    return [
        (chance.choice(["", "", "+", "-"]), random_text(chance, 3 if quoted else 1), quoted)
        for quoted in (chance.random() < 0.25 for _ in range(chance.randint(1, 3)))
    ]


def values_of(record, field, sids):
    value = record.get(field, [])
    if isinstance(value, str):
        return [value.lower()]
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return [text for sid, text in pairs if field != "Text" or sids is None or sid in sids]


def holds(record, term, terms, fields, sids):
    sign, text, quoted = term
    wanted = [it for it in terms if it[0] != "-"]
    only_stop_words = all(word in STOP_WORDS and not exact for _, word, exact in wanted)
    for field in fields:
        for value in values_of(record, field, sids):
            if field == "Code":
                whole = " ".join(word for _, word, _ in wanted)
                found = value == text or (not sign and not quoted and value == whole)
            elif quoted or field == "Name":
                found = f" {text} " in f" {value} "
            elif text in STOP_WORDS:
                found = bool(sign or only_stop_words) and text in value.split()
            else:
                found = STEMS[text] in map(STEMS.get, value.split())
            if found:
                return True
    return False


def matches(record, terms, fields, sids):
    def has(term):
        return holds(record, term, terms, fields, sids)

    required = [it for it in terms if it[0] == "+" or (it[2] and it[0] != "-")]
    if any(has(term) for term in terms if term[0] == "-"):
        return False
    return all(map(has, required)) if required else any(has(it) for it in terms if not it[0])


def change(chance, client, model, stamps):
    id, stamp = str(chance.randrange(40)), chance.choice([None, None, chance.randrange(12)])
    action, record = chance.choice(["put", "put", "patch", "delete"]), random_record(chance)
    if action == "patch":
        record = dict(chance.sample(sorted(record.items()), min(len(record), 1)))
    is_stale = stamp is not None and id in stamps and stamp <= stamps[id]
    is_missing = id not in model and (action == "patch" or (action == "delete" and stamp is None))
    try:
        if action == "delete":
            client.delete("T", id, stamp=stamp)
        else:
            getattr(client, action)("T", id, record | {"Stamp": stamp})
    except FindwellError as error:
        assert (is_stale or is_missing) and error.status == (409 if is_stale else 404)
        return
    assert not is_stale and not is_missing
    stamps[id] = stamps.get(id, 0) + 1 if stamp is None else stamp
    before = model.pop(id, {})
    if action != "delete":
        model[id] = (before if action == "patch" else {}) | record


@pytest.mark.parametrize(
    ("new_server", "seed", "changes"),
    [
        *(("built-in", seed, 150) for seed in SEEDS),
        ("opensearch", SEEDS[0], 45),
        pytest.param("opensearch", SEEDS[0], 150, marks=pytest.mark.long),
    ],
    indirect=["new_server"],
)
def test_matching_agrees_with_a_naive_model(server, seed, changes):
    chance, client = random.Random(seed), server.client
    declared = [Field(name=name, type=type) for name, type in (TYPES | {"Size": "Number"}).items()]
    client.declare("T", Table(fields=declared))
    model, stamps = {}, {}
    found_something = 0
    for _ in range(changes):
        change(chance, client, model, stamps)
        for _ in range(4):
            terms, fields = random_terms(chance), chance.sample(list(TYPES), chance.randint(1, 3))
            sids = chance.choice([None, None, ["a"], ["b", "c"]])
            least = chance.choice([None, None, 2])
            named = [SourceField(name=it, sids=sids if it == "Text" else None) for it in fields]
            request = SearchRequest(
                phrase=" ".join(
                    f'{sign}"{it}"' if exact else sign + it for sign, it, exact in terms
                ),
                sources=[Source(name="T", fields=named)],
                filter={"Size": {"From": least}} if least else None,
            )
            expected = {
                id
                for id, record in model.items()
                if matches(record, terms, fields, sids) and record.get("Size", 0) >= (least or 0)
            }
            assert {hit.id for hit in client.search(request).hits} == expected, request
            found_something += bool(expected)
    assert found_something > changes * 4 / 3
    stored = {record.pop("Id"): record for record in client.records("T")}
    assert stored == {id: record | {"Stamp": stamps[id]} for id, record in model.items()}
