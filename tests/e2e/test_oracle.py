"""Compares the server's answers with a plain model's, on seeded random tables and requests.

FINDWELL_TEST_ROUNDS=50 tries that many seeds of each size, and FINDWELL_TEST_SEED=7 starts there.
"""

import json
import math
import os
import random
from itertools import count, pairwise

import pytest
from pytest import approx

from findwell import NewKey
from support.oracle import model, samples
from support.oracle.scoring import Search, popularity, searched_fields

FIRST_SEED = int(os.environ.get("FINDWELL_TEST_SEED", "0"))
ROUNDS = int(os.environ.get("FINDWELL_TEST_ROUNDS", "0"))
WINDOW = 100
NARROW_PAST = 1000
ROUNDING = 2e-5
"""The server adds 32-bit floats."""
SHARES = {"Frequency": 60, "Location": 10, "Distance": 15, "Exact": 10, "PageRank": 5}


def seeds(usual):
    return range(FIRST_SEED, FIRST_SEED + (ROUNDS or usual))


class Round:
    """Does everything to both the server and the model."""

    def __init__(self, server, seed, table_names, *, is_large):
        self.server = server
        self.chance = random.Random(f"{seed} {is_large}")
        self.is_large = is_large
        self.ids = map(str, count())
        self.tables = []
        for name in table_names:
            fields = samples.fields(self.chance, is_short=is_large)
            self.call("PUT", f"/api/tables/{name}", {"Fields": fields})
            self.tables.append(model.ModelTable(name, fields))
        self.keys = [(server.key, None)] * 8
        for _ in range(3):
            filter = samples.filter(self.chance, self.tables[0].fields)
            self.keys.append(
                (server.client.create_key(NewKey(role="search", filter=filter)).key, filter)
            )
        self.asked = None

    def call(self, method, path, body, key=True):
        answer = self.server.request(method, path, body, key=key)
        assert answer.status == 200, answer.data
        assert not answer.json().get("Errors"), answer.data
        return answer.json()

    def add(self, table, pairs):
        records = []
        for _ in range(pairs):
            records += samples.records(self.chance, table, [next(self.ids), next(self.ids)])
            records += samples.records(self.chance, table, [f"passing{next(self.ids)}"])
        self.chance.shuffle(records)
        self.write("POST", table, records)

    def write(self, method, table, records):
        self.call(method, f"/api/tables/{table.name}/records", records)
        for record in records:
            (table.put if method == "POST" else table.patch)(record)

    def change(self, table):
        chance = self.chance

        def some(start=""):
            ids = [id for id in table.records if id.startswith(start)]
            return chance.sample(ids, len(ids) // 6 + 1)

        replaced = [it for id in some("passing") for it in samples.records(chance, table, [id])]
        self.write("POST", table, replaced)
        patches = [{"Id": id, "Text": samples.usual_text(chance)} for id in some("passing")]
        self.write("PATCH", table, patches)
        deleted = some("passing")
        self.call("POST", f"/api/tables/{table.name}/delete", {"Ids": deleted})
        for id in deleted:
            table.delete(id)
        numbers = [name for name in samples.NUMBERS if name in table.fields]
        patches = [
            {"Id": id} | {name: samples.value(chance, name) for name in chance.sample(numbers, 2)}
            for id in some()
        ]
        self.write("PATCH", table, patches)

    def compare_a_search(self):
        chance = self.chance
        tables, request = self.tables, {}
        given = [{}] * len(tables)
        if chance.random() < 0.7:
            tables = chance.sample(tables, chance.randint(1, len(tables)))
            given = request["Sources"] = [samples.source(chance, table) for table in tables]
        sources = {
            table: searched_fields(table, it) for table, it in zip(tables, given, strict=True)
        }
        searched = [field.name for fields in sources.values() for field in fields]
        terms = samples.terms(chance, searched, is_plain=self.is_large and chance.random() < 0.6)
        names = {name for table in tables for name in table.fields}
        columns = [name for name in ("Tag", *samples.NUMBERS) if name in names]
        request["Phrase"] = " ".join(map(str, terms))
        if chance.random() < 0.35:
            request["Filter"] = samples.filter(chance, names)
        if chance.random() < 0.2:
            sort = chance.sample(columns, chance.randint(1, 2))
            request["Sort"] = [chance.choice(["", "-"]) + name for name in sort]
        if chance.random() < 0.15:
            request["Match"] = "all"
        key, key_filter = chance.choice(self.keys)
        expected = Search(
            sources,
            terms,
            match_all="Match" in request,
            filter=request.get("Filter", {}),
            key_filter=key_filter,
        )
        runs = tied_runs(expected, tables, request.get("Sort", []))

        def ask(**more):
            if chance.random() < 0.2:
                more["Facets"] = chance.sample([it for it in columns if it != "Sent"], 2)
            more["ExactTotal"] = chance.random() < 0.25
            self.asked = f"{json.dumps(request | more)}\nThe key's filter: {json.dumps(key_filter)}"
            answer = self.call("POST", "/api/search", request | more, key)
            check_counts(answer, request | more, list(expected.scores))
            by_name = {table.name: table for table in tables}
            records = [by_name[hit["Table"]].records.get(hit["Id"]) for hit in answer["Hits"]]
            strays = [
                hit
                for hit, it in zip(answer["Hits"], records, strict=True)
                if it not in expected.scores
            ]
            assert not strays, "hits that do not match"
            assert len(set(records)) == len(records), "a hit comes twice"
            return list(zip(records, answer["Hits"], strict=True))

        first = ask(Ranking={"Frequency": 1})
        check_first_pass(first, expected, runs, 0, WINDOW)
        offset = chance.choice([0, 0, chance.randint(0, min(len(runs), 900))])
        limit = chance.choice([0, 1, 10, 100])
        page = ask(Ranking={"Frequency": 1}, Offset=offset, Limit=limit)
        check_first_pass(page, expected, runs, offset, limit)
        if terms:
            limit = chance.choice([10, 100])
            window = [record for record, _ in (first if "Sort" in request else ask())]
            if "Sort" not in request:
                check_window(window, expected)
            check_rankers(ask(Limit=limit), expected, window, limit, "Sort" in request)
        return len(expected.scores)


def tied_runs(expected, tables, sort):
    """For each place in the order, the records that only rounding or their age could put there."""
    keys, scores = model.sort_keys(list(expected.scores), sort), expected.scores
    runs, run = [], []
    for record in sorted(scores, key=lambda it: (keys[it], -scores[it])):
        if run and (
            keys[run[-1]] != keys[record] or scores[run[-1]] > scores[record] * (1 + ROUNDING)
        ):
            run = []
        run.append(record)
        runs.append(run)
    for run in {id(run): run for run in runs}.values():
        run.sort(key=lambda it: (tables.index(it.table), it.age))
    return runs


def check_counts(answer, request, matches):
    assert answer["Narrow"] == (len(matches) > NARROW_PAST)
    if request["ExactTotal"] or not answer["Narrow"]:
        assert answer["Total"] == len(matches)
    else:
        assert NARROW_PAST <= answer["Total"] <= len(matches)
    assert answer["Facets"] == {it: model.facet(matches, it) for it in request.get("Facets", ())}


def check_first_pass(hits, expected, runs, offset, limit):
    assert len(hits) == len(runs[offset : offset + limit])
    shown = {}
    for place, (record, hit) in enumerate(hits, offset):
        assert hit["Score"] == approx(expected.frequency(record), rel=ROUNDING), hit
        assert record in runs[place], f"place {place} is for {runs[place][0].given}, not {hit}"
        shown.setdefault(id(runs[place]), (place, []))[1].append(record)
    for place, records in shown.values():
        run = runs[place]
        before = sum(it is run for it in runs[:place])
        evidence = {record: expected.evidence(record) for record in run}
        if not expected.best or len(set(evidence.values())) == 1:
            oldest = run[before : before + len(records)]
            assert [it.id for it in records] == [it.id for it in oldest], "ties go by age"
        elif not before:
            for kind in {evidence[record] for record in records}:
                got, oldest = (
                    [it.id for it in each if evidence[it] == kind] for each in (records, run)
                )
                assert got == oldest[: len(got)], "ties go by age"


def check_window(window, expected):
    """Popularity has a part in which matches are ranked."""
    weight = SHARES["PageRank"] / (100 - SHARES["PageRank"])
    lifted = {
        it: score * math.exp(weight * popularity(it)) for it, score in expected.scores.items()
    }
    best = sorted(lifted.values(), reverse=True)[:WINDOW]
    assert sorted(map(lifted.get, window), reverse=True) == approx(best, rel=ROUNDING)


def check_rankers(hits, expected, window, limit, is_sorted):
    """`window` is the server's, already checked, since rounding may decide its last places."""
    points = {
        record: {name: values[name] * share / 100 for name, share in SHARES.items()}
        for record, values in expected.rankers(window, is_sorted).items()
    }
    for record, hit in hits:
        assert record in points, f"{hit} is not of the first {WINDOW}"
        assert hit["Scoring"] == approx(points[record], abs=ROUNDING), record.given
        assert hit["Score"] == approx(sum(hit["Scoring"].values()))
    if is_sorted:
        assert [record.id for record, _ in hits] == [record.id for record in window[:limit]]
    else:
        best = sorted((sum(each.values()) for each in points.values()), reverse=True)
        assert [hit["Score"] for _, hit in hits] == approx(best[:limit], abs=ROUNDING)
        assert all(a["Score"] >= b["Score"] - 1e-12 for (_, a), (_, b) in pairwise(hits))


def play(round, seed, test, *, batches, searches):
    """Searches after each batch of writes. Returns each search's number of matches."""
    totals = []
    try:
        for pairs in batches:
            for table in round.tables:
                round.add(table, pairs)
                round.change(table)
            for _ in range(searches):
                totals.append(round.compare_a_search())
    except AssertionError as error:
        error.add_note(
            f"Seed {seed}, after {len(totals)} searches. The last request: {round.asked}\n"
            f"Replay: FINDWELL_TEST_SEED={seed} FINDWELL_TEST_ROUNDS=1 "
            f"pytest -m '' tests/e2e/test_oracle.py -k {test}"
        )
        raise
    return totals


@pytest.mark.parametrize("seed", seeds(4))
def test_small_tables_of_many_fields(server, seed):
    round = Round(server, seed, "ABC"[: 1 + seed % 3], is_large=False)
    totals = play(round, seed, "small", batches=[20, 4, 8], searches=25)
    assert sum(map(bool, totals)) > len(totals) / 4, "too few searches found anything"


@pytest.mark.long
@pytest.mark.parametrize("seed", seeds(1))
def test_large_tables_of_common_words(server, seed):
    round = Round(server, seed, "AB"[: 1 + seed % 2], is_large=True)
    totals = play(round, seed, "large", batches=[1400, 300], searches=20)
    assert sum(total > NARROW_PAST for total in totals) >= 5, "too few searches could skip"
